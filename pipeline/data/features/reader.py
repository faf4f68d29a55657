from pipeline.data.features.containers.arrays import npz_array, npz_shapes

__all__ = ["npz_array", "npz_shapes"]
