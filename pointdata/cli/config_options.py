"""The arguments of every command that takes a config."""

import argparse
from typing import Any

from pointdata.errors import ConfigError


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the out folder of a conversion")
    parser.add_argument("--data-root", help="use this in place of the config's data root")
    parser.add_argument("--split", choices=["train", "val", "test"], default="train")
    parser.add_argument(
        "--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="override settings"
    )


def loader_settings(options: argparse.Namespace, split: str) -> dict[str, Any]:
    from mmengine.config import DictAction

    from pointdata import load_config

    if wrong := [text for text in options.cfg_options if "=" not in text]:
        raise ConfigError(f"--cfg-options takes KEY=VALUE, not {wrong[0]!r}.")
    parsed = argparse.Namespace()
    DictAction([], "values")(None, parsed, options.cfg_options)
    config = load_config(options.config, options.data_root, parsed.values)
    if not config.get(f"{split}_dataloader"):
        raise ConfigError(f"{options.config} has no {split}_dataloader.")
    return config[f"{split}_dataloader"]


def loader_config(options: argparse.Namespace) -> dict[str, Any]:
    """The chosen split's loader settings, with the dataset built."""
    from pointdata import build_dataset

    settings = loader_settings(options, options.split)
    return {**settings, "dataset": build_dataset(settings["dataset"])}
