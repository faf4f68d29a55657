"""Models in MLflow's format, with a signature and an environment that can serve them."""

import base64
import hashlib
import io
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING

import yaml

from pipeline import __version__
from pipeline.support.files import PACKAGE, digest_files, read_json, write_files, write_json

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo
    from mlflow.models import ModelSignature

# What `pipeline.serving` imports, with any method and decoder.
CODE = (
    "*.py",
    "video/config.py",
    "video/__init__.py",
    *(f"{part}/**/*.py" for part in ("data", "nn", "segmentation", "support")),
)
LIBRARIES = (
    "mlflow filelock joblib numba numpy pandas pyyaml rich safetensors scikit-learn scipy "
    "threadpoolctl torch"
)


@dataclass(frozen=True)
class ModelFolder:
    path: Path  # named after its activity
    width: int | None  # of a recording, where it is known
    columns: list[str] | None


def _code() -> list[Path]:
    return sorted(path for pattern in CODE for path in PACKAGE.glob(pattern))


def _wheel(version: str) -> bytes:
    """This package's code, which no index holds as it stood when the model was trained."""
    about = f"hvq_pipeline-{version}.dist-info"
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in _code()}
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{about}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: hvq-pipeline\nVersion: {version}\n".encode()
    )
    listing = f"{about}/RECORD,,\n"
    for name, content in files.items():
        checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        listing += f"{name},sha256={checksum},{len(content)}\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (files | {f"{about}/RECORD": listing.encode()}).items():
            archive.writestr(name, content)
    return packed.getvalue()


def _environment() -> dict[str, bytes]:
    from importlib.metadata import version

    # MLflow reuses an environment whose requirements read the same, so they name the code's hash.
    ours = f"{__version__}+g{digest_files(_code())[:12]}"
    wheel = f"wheels/hvq_pipeline-{ours}-py3-none-any.whl"
    # Without a suffix such as +cpu, which PyPI does not know.
    pins = [f"{name}=={version(name).partition('+')[0]}" for name in LIBRARIES.split()]
    python = {
        "python": python_version(),
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    conda = {
        "name": "hvq",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python_version()}", "pip", {"pip": [*pins, wheel]}],
    }
    return {
        wheel: _wheel(ours),
        "requirements.txt": "\n".join([*pins, wheel, ""]).encode(),
        "python_env.yaml": yaml.safe_dump(python).encode(),
        "conda.yaml": yaml.safe_dump(conda).encode(),
    }


def pack_models(models: Sequence[ModelFolder], target: Path) -> None:
    """All of each model's files but MLmodel, which takes MLflow to write."""
    environment = _environment()
    for model in models:
        shutil.copytree(model.path, target / model.path.name / "data")
        write_files(target / model.path.name, environment)
    write_json(target / "inputs.json", {m.path.name: [m.width, m.columns] for m in models})


def _signature(width: int | None, columns: list[str] | None) -> "ModelSignature":
    """A recording goes in, a row per frame, and each frame's step comes out."""
    import numpy as np
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema, TensorSpec

    if columns and len(set(columns)) == len(columns):
        frames = Schema([ColSpec("double", name) for name in columns])
    else:
        frames = Schema([TensorSpec(np.dtype("float32"), (-1, width or -1))])
    return ModelSignature(frames, Schema([TensorSpec(np.dtype("int64"), (-1,))]))


def log_models(
    client: "MlflowClient", run: "RunInfo", packed: Path, params: dict[str, str]
) -> None:
    """Each model as a logged model, and as the artifact `models/<activity>` of the run."""
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model, ModelSignature
    from mlflow.pyfunc import add_to_model

    outputs = []
    for activity, (width, columns) in read_json(packed / "inputs.json").items():
        folder, signature = packed / activity, _signature(width, columns)
        # MLflow refuses what differs from a signature, even in precision. The run's copy
        # therefore states no input, and takes whatever `Segmenter.predict` takes.
        model = Model(run_id=run.run_id, signature=ModelSignature(outputs=signature.outputs))
        environments = {"conda_env": "conda.yaml", "python_env": "python_env.yaml"}
        add_to_model(model, loader_module="pipeline.serving", data="data", **environments)
        model.save(folder / "MLmodel")
        client.log_artifacts(run.run_id, str(folder), f"models/{activity}")

        name = "".join("_" if c in "/:.%\"'" else c for c in activity)  # which MLflow forbids
        logged = client.create_logged_model(run.experiment_id, name, run.run_id, params=params)
        model.model_id = logged.model_id
        model.signature = signature
        model.save(folder / "MLmodel")
        client.log_model_artifacts(model.model_id, str(folder))
        client.finalize_logged_model(model.model_id, "READY")
        outputs.append(LoggedModelOutput(model.model_id, step=0))
    client.log_outputs(run.run_id, outputs)
