"""Finding a host, and every difference between hosts. A host is an MLIR Python distribution."""

from .discovery import default_hosts, host_named, host_of, loaded_hosts
from .host import Host

__all__ = ["Host", "default_hosts", "host_named", "host_of", "loaded_hosts"]
