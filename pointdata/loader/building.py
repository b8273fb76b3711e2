"""From the settings of any style of config to a loader."""

from collections.abc import Mapping
from typing import Any

from pointdata.arguments import construct, known_keys
from pointdata.errors import ConfigError
from pointdata.loader.loader import DataLoader
from pointdata.old_configs import loader_settings

_OLD_NAMES = {"samples_per_gpu": "batch_size", "workers_per_gpu": "num_workers"}


def build_dataloader(source: Any, **settings: Any) -> DataLoader:
    """A loader from a config's `train_dataloader`, or from a dataset. `settings` win.

    An old-style `cfg.data` gives its training loader.
    """
    config = {"dataset": source}
    if isinstance(source, Mapping) and "type" not in source:
        config = loader_settings(source, "train") if "train" in source else dict(source)
    config, settings = _in_our_words(config), _in_our_words(settings)
    if settings.get("sampler") is not None or settings.get("batch_sampler") is not None:
        replaced = ["shuffle", *["batch_size", "drop_last"] * ("batch_sampler" in settings)]
        config = {key: value for key, value in config.items() if key not in replaced}
    return construct(DataLoader, config | settings)


def _in_our_words(settings: Mapping[str, Any]) -> dict[str, Any]:
    for old, new in _OLD_NAMES.items():
        if old in settings and settings.get(new, settings[old]) != settings[old]:
            raise ConfigError(f"{old} is another name for {new}, and they differ. Give one.")
    renamed = {_OLD_NAMES.get(key, key): value for key, value in settings.items()}
    sampler = renamed.get("sampler")
    if isinstance(sampler, Mapping):
        if str(sampler.get("type")).rpartition(".")[2] != "DefaultSampler":
            raise ConfigError(f"A config can name DefaultSampler only, not {sampler}.")
        known_keys("DefaultSampler", sampler, ["type", "shuffle", "seed", "_scope_", "round_up"])
        own = {"shuffle": sampler.get("shuffle", True)}
        if sampler.get("round_up") is False and own["shuffle"]:
            raise ConfigError("round_up=False would give the ranks unequal numbers of batches.")
        if sampler.get("seed") is not None:
            own["seed"] = sampler["seed"]
        del renamed["sampler"]
        renamed = own | renamed
    return renamed
