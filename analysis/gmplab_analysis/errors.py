"""The two ways in which a command ends early, each with one message and no traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

_FEWER_JOBS = "or run fewer at once with --jobs"
# These errors come from a limit on the user, whichever file or program met it.
_REMEDY_FOR_LIMIT = {
    errno.EAGAIN: "the limit on processes and threads is reached."
    f" Raise `ulimit -u` or the container's limit, {_FEWER_JOBS}",
    errno.EMFILE: f"raise `ulimit -n`, {_FEWER_JOBS}",
    errno.ENOMEM: f"raise `ulimit -v` or the job's memory, {_FEWER_JOBS}",
    errno.EFBIG: "raise `ulimit -f`",
}
_REMEDY_FOR_FILE = {
    errno.EACCES: "change its permissions, or use another folder",
    errno.EROFS: "use a folder that you can write to",
    errno.ENOSPC: "make room, or use another disk",
    errno.EDQUOT: "make room within your quota, or use another disk",
    # What flock answers on NFS without its lock service, and on Lustre without the option flock.
    **dict.fromkeys(
        (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP),
        "use a folder on a file system that has file locks, such as a local disk",
    ),
}


class LabError(Exception):
    """The input was fine, but the work could not be done."""

    exit_status = 1


class BadInputError(LabError):
    """The user has to change something."""

    exit_status = 2


def explain(error: OSError, remedy: str | None = None) -> str:
    """The cause, and what to do. `remedy` is the caller's advice for a fault of its own files."""
    number = error.errno or 0
    remedy = _REMEDY_FOR_LIMIT.get(number) or remedy or _REMEDY_FOR_FILE.get(number)
    cause = error.strerror or str(error)
    return f"{cause}; {remedy}" if remedy else cause


def message_for(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is a bug, which deserves its traceback."""
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {explain(error)}" if error.filename else explain(error)
    if isinstance(error, MemoryError):
        return explain(OSError(errno.ENOMEM, "out of memory"))
    if isinstance(error, ImportError) and "failed to map segment" in str(error):
        return explain(OSError(errno.ENOMEM, str(error).strip().splitlines()[-1]))
    # A thread pool that cannot start fails again as it cleans up, which hides the first error.
    for each in (error, error.__context__):
        if isinstance(each, RuntimeError) and str(each) == "can't start new thread":
            return (
                "cannot start a thread; raise `ulimit -u` (or `ulimit -v`, or the container's"
                f" limit on processes), {_FEWER_JOBS}"
            )
    return None


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """The message for a name that is not one of `known`."""
    names = [str(each) for each in known]
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'? " if nearest else ""
    return f"unknown {what} '{name}'; {hint}allowed: {', '.join(names) or 'none here'}"
