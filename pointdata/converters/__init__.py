"""From a raw dataset to infos, reduced scans and an object database."""
