"""The public data sets: where they are published, and what is known of each."""

from dataclasses import dataclass, field
from typing import Any

from pipeline.config import Config

DRIVE_FILE = "https://drive.google.com/uc?id="


@dataclass(frozen=True)
class Archive:
    file: str  # its name in the download cache; the content, not the name, gives the format
    url: str
    needs_account: bool = False

    @property
    def is_folder(self) -> bool:
        """Google Drive serves a folder's files one by one."""
        return "/drive/folders/" in self.url


@dataclass(frozen=True)
class PublicDataSet:
    archives: tuple[Archive, ...] = ()
    activities: tuple[str, ...] = ()  # for archives without a subfolder per activity
    defaults: dict[str, Any] = field(default_factory=dict)  # for parameters left at null


def _drive(name: str, features: str, labels: str) -> tuple[Archive, ...]:
    parts = {"features": features, "labels": labels}
    return tuple(Archive(f"{name}-{part}", DRIVE_FILE + file) for part, file in parts.items())


CATALOGUE = {
    "demo": PublicDataSet(defaults={"data.fps": 10}),
    "breakfast": PublicDataSet(
        _drive(
            "breakfast", "1DbYnU2GBb68CxEt2I50QZm17KGYKNR1L", "1RO8lrvLy4bVaxZ7C62R0jVQtclXibLXU"
        ),
        defaults={"data.fps": 15},
    ),
    "yti": PublicDataSet(
        _drive("yti", "1HyF3_bwWgz1QNgzLvN4J66TJVsQTYFTa", "1ENgdHvwHj2vFwflVXosCkCVP9mfLL5lP"),
        activities=("changing_tire", "coffee", "cpr", "jump_car", "repot"),
    ),
    "ikea": PublicDataSet(
        (
            Archive(
                "ikea-dino-features.zip",
                "https://www.kaggle.com/datasets/fedecvg/ikea-dino-features",
                True,
            ),
        ),
        activities=("Kallax_Shelf_Drawer", "Lack_Coffee_Table", "Lack_Side_Table", "Lack_TV_Bench"),
    ),
    "50salads": PublicDataSet(
        _drive("50salads", "17o0WfF970cVnazrRuOWE92-OiYHEXTT3", "1mzcN9pz1tKygklQOiWI7iEvcJ1vJfU3R")
    ),
    "desktop-assembly": PublicDataSet(
        (
            Archive(
                "desktop-assembly",
                "https://drive.google.com/drive/folders/1m7ljnnnd5kJ_Hi4Ir-sdNZRDFSqT1sHd",
            ),
        )
    ),
    "hapt": PublicDataSet(
        (
            Archive(
                "hapt.zip",
                "https://archive.ics.uci.edu/static/public/341/"
                "smartphone+based+recognition+of+human+activities+and+postural+transitions.zip",
            ),
        ),
        defaults={"data.fps": 50, "data.window": 64},
    ),
}


def with_data_defaults(config: Config) -> Config:
    """Fill in what the catalogue knows of the chosen data set, where the user said nothing."""
    defaults = {} if config.data.root else CATALOGUE[config.data.name].defaults
    values = config.flat()
    return config.updated({key: value for key, value in defaults.items() if values[key] is None})
