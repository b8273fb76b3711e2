"""Where bytes live: in a folder, or in a pack of a few files."""

from pointdata.stores.backend import Backend
from pointdata.stores.folder import FolderStore
from pointdata.stores.hdf5_writer import HDF5Writer
from pointdata.stores.pack import PackStore, open_store

__all__ = ["Backend", "FolderStore", "HDF5Writer", "PackStore", "open_store"]
