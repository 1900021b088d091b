"""The Hydra wrapper of every command: it finds conf/, quotes values, and reports a user's mistake in one message."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import JobReturn, JobStatus
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from induce.cli.schemas import register_schemas
from induce.errors import InputError
from induce.progress import showing_progress
from induce.run.config.shipped import CONF

_LESS_MEMORY = {
    "train": "Lower memory_gigabytes, workers or data.limit. Unless the last changes, the run resumes",
    "translate": "Lower workers, nbest or decoder.pop_limit",
    "label": "Lower max_length",
    "grammar": "Lower memory_gigabytes",
}
# Overrides whose commas can only mean a sweep. They stay unquoted without -m, since an experiment file may start one.
_SWEPT = re.compile(r"(?:\+?experiment|model|data|system)=.*|(?!.*(?:dir|put|run)=).*=[\d.,]+")


def typed(config: DictConfig) -> Any:
    """Convert a config to its schema's dataclass, and check its values."""
    instance: Any = OmegaConf.to_object(config)
    _refuse_added_keys(instance, "")
    instance.check()
    return instance


def _refuse_added_keys(section: Any, prefix: str) -> None:
    """Raise `InputError` for a key added by Hydra's `+key=value`, which nothing would read."""
    known = {field.name for field in fields(section)}
    for key, value in vars(section).items():
        if key not in known:
            raise InputError(f"there is no key {prefix}{key}; see --help for the keys")
        if is_dataclass(value):
            _refuse_added_keys(value, f"{prefix}{key}.")


def is_sweep() -> bool:
    """Return whether the command line asks for a Hydra multirun."""
    return any(re.fullmatch(r"-m|--multirun|\+*hydra\.mode=MULTIRUN", argument) for argument in sys.argv)


def run_command(name: str, job: Callable[[DictConfig], Any]) -> None:
    """Run `job` under Hydra with the config `name`. A user's mistake exits with one message and no traceback."""
    register_schemas(name)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    sys.argv[1:] = [quoted(argument, is_sweep()) for argument in sys.argv[1:]]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # exceptions then reach us, instead of being printed by Hydra
    JobReturn.return_value = JobReturn.return_value.getter(_outcome)  # type: ignore[attr-defined, method-assign]

    @wraps(job)
    def job_with_bars(config: DictConfig) -> Any:  # in whichever process a launcher runs it
        with showing_progress(as_lines=not sys.stderr.isatty()):
            return job(config)

    try:
        hydra.main(str(CONF), name, version_base="1.3")(job_with_bars)()
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        sys.exit(f"induce.{name}: {_config_problem(error)}")
    except BrokenPipeError:
        os._exit(141)  # the reader has all it wants; a normal exit would flush to the pipe again
    except (InputError, OSError) as error:
        sys.exit(f"induce.{name}: {_expected_error_message(name, error) or error}")
    except (MemoryError, RuntimeError, ValueError) as error:
        if not (message := _expected_error_message(name, error)):
            raise
        sys.exit(f"induce.{name}: {message}")
    except KeyboardInterrupt:
        print(f"induce.{name}: interrupted", file=sys.stderr)
        sys.exit(130)


def _outcome(job: JobReturn) -> Any:
    """Return a job's value or raise its error, as Hydra does, but without the line that Hydra always prints first."""
    if job.status == JobStatus.COMPLETED:
        return job._return_value
    raise job._return_value


def _expected_error_message(name: str, error: Exception) -> str:
    """Return a message for running out of memory or disk space, or for a search whose trials all failed, or else ""."""
    no_memory = isinstance(error, OSError) and error.errno == errno.ENOMEM
    if no_memory or isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # the last is torch's
        return f"out of memory. {_LESS_MEMORY.get(name, 'Give it less input at a time')}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = f" ({error.filename})" if error.filename else ""
        return f"the disk is full{place}: {error.strerror}. Make room, and run the same command again"
    if "No trials are completed" in str(error):  # Optuna's
        return "every trial of the search failed. The log above has the causes"
    return ""


def _config_problem(error: Exception) -> str:
    """Return the first paragraph of Hydra's message and the first line of its cause, as one line."""
    lines = str(error).split("\n\nConfig search path")[0].split("\n    full_key")[0].splitlines()
    lines = [line.strip() for line in lines if line.strip() and not line.startswith(("To append to", "See http"))]
    if error.__cause__:
        lines += str(error.__cause__).splitlines()[:1]
    return (
        " ".join(line if line.endswith((".", ":", "?")) else line + ";" for line in lines) + " see --help for the keys"
    )


def quoted(argument: str, sweep: bool) -> str:
    """Quote a value that Hydra's grammar would refuse or change, such as `données`, `a (1)`, `x=y` or `1.10`."""
    key, equals, value = argument.partition("=")
    if argument.startswith("-") or not equals:
        return argument
    if _parses_unchanged(value) and (sweep or "," not in value or _SWEPT.fullmatch(argument) or value[0] in "[{'\""):
        return argument
    if value.startswith("[") and value.endswith("]"):
        return f"{key}=[{','.join(_literal(part.strip()) for part in value[1:-1].split(','))}]"
    return f"{key}={','.join(map(_literal, value.split(',') if sweep else [value]))}"


def _parses_unchanged(value: str) -> bool:
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}").value()
    except (OverrideParseException, HydraException):
        return False
    return isinstance(parsed, bool) or not isinstance(parsed, int | float) or str(parsed) == value


def _literal(text: str) -> str:
    return text if "," not in text and _parses_unchanged(text) else QuotedString(text, Quote.single).with_quotes()
