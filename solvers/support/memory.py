"""Refusing a job that would not fit in memory, before it starts."""

from pathlib import Path

from solvers.errors import InputError

_SMALL_BYTES = 2**28
"""A job of this size starts without a look."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_bytes() -> int:
    """Return what this process can still take, within any limit on it or on its container."""
    import psutil

    process = psutil.Process()
    used, room = process.memory_info(), [psutil.virtual_memory().available]
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    room += [int(limit) - used.rss for limit in limits if limit.isdigit()]
    if psutil.LINUX and (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(address_space - used.vms)
    return min(room)


def require_memory(needed: float, job: object, advice: str = "work on less at a time") -> None:
    """Raise unless `needed` bytes are free for `job`."""
    if needed > _SMALL_BYTES and needed > (free := free_bytes()):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory, but {free / 1e9:.1f} GB are "
            f"free; {advice}."
        )
