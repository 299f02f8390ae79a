"""Reads a TOML file into pydantic models, with a line number for each mistake. Writes TOML too."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError

from gmplab_analysis.design.source import Section, Source
from gmplab_analysis.design.toml_lines import KeyPath
from gmplab_analysis.errors import BadInputError, unknown

_MAX_FILE_BYTES = 256 * 1024

# What tomllib says, what the line has, and what to do. The first that fits is given.
_USUAL_SLIPS = (
    (
        "overwrite|mutate",
        "",
        'give each key once, and put keys with a dot in quotes: "steal.amount"',
    ),
    (
        "",
        "\N{NO-BREAK SPACE}",
        "the line has a no-break space, which is allowed only within quotes",
    ),
    ("Invalid value", r"[=,[]\s*(True|False)\b", "true and false are in small letters"),
    ("Invalid value", r"[=,[]\s*\.\d", "a number needs a digit before its point, as in 0.5"),
    ("Invalid value", "", 'text and durations go in straight quotes, as in "gmp" and "10us"'),
    ("Expected newline", r"\d,\s*\d", "write a number as 0.5 or 1_000, and a list as [1, 2]"),
    ("key part|inline table", r"\{[^}]*$", "a table in braces has to be on one line"),
)


S = TypeVar("S", bound=Section)


def parse(source: Source, model: type[S]) -> S:
    return validate(source, model, parse_toml(source))


def parse_toml(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(source, str(error)) from None
    except RecursionError:
        raise source.error((), "brackets are nested too deeply") from None


def validate(source: Source, model: type[S], table: Mapping[str, Any], at: KeyPath = ()) -> S:
    """`table` is the part of the file that `at` leads to."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise source.error((*at, *first["loc"]), _explain(first, model)) from None


def _explain(problem: Mapping[str, Any], model: type[Section]) -> str:
    path = problem["loc"]
    outer, key = _follow(model, path)
    if problem["type"] == "extra_forbidden":
        message = unknown("key", key, (f.alias or name for name, f in outer.model_fields.items()))
        return message + ". A setting goes under [set]" * ("set" in outer.model_fields)
    if problem["type"] == "literal_error":
        return unknown(key, problem["input"], re.findall("'(.+?)'", problem["msg"]))
    if problem["type"] == "missing":
        return f"this table needs the key '{key}'"
    if _section_at(outer, key) and _is_table_of_sections(outer, key):
        return f"each of {key} is a table that starts with [{key}.NAME]"
    if problem["type"] in ("list_type", "model_type") and _section_at(outer, key):
        if problem["type"] == "list_type" or isinstance(path[-1], int):
            return f"each {key} is a table that starts with [[{key}]]"
        return f"{key} is a table that starts with [{key}]"
    if problem["type"] == "list_type":
        if isinstance(problem["input"], dict):
            return f"each {key} is a table that starts with [[{key}]]"
        shape = 'as [["a", "b"]]' if isinstance(path[-1], int) else 'as ["a"]'
        return f"{key} has {problem['input']!r} where a list belongs; it is written {shape}"
    return f"{key} is {problem['input']!r}; {problem['msg'].replace('Input', 'it')}"


def _follow(model: type[Section], path: KeyPath) -> tuple[type[Section], str]:
    """The innermost section that `path` is in, and its key there."""
    key, *rest = (each for each in path if isinstance(each, str))
    inner = _section_at(model, key)
    # The keys of a table of sections are the user's own names.
    rest = rest[1:] if inner and _is_table_of_sections(model, key) else rest
    return _follow(inner, tuple(rest)) if inner and rest else (model, key)


def _is_table_of_sections(model: type[Section], key: str) -> bool:
    return key in model.model_fields and get_origin(model.model_fields[key].annotation) is dict


def _section_at(model: type[Section], key: str) -> type[Section] | None:
    """The section that `key` holds one of, or a list or a table of."""
    kind = model.model_fields[key].annotation if key in model.model_fields else None
    for each in (kind, *get_args(kind)):
        if isinstance(each, type) and issubclass(each, Section):
            return each
    return None


def _syntax_error(source: Source, message: str) -> BadInputError:
    message, _, position = message.rpartition(" (at ")
    lines = source.text.rstrip().split("\n")
    found = re.match(r"line (\d+)", position)
    line = min(int(found[1]), len(lines)) if found else len(lines)
    for complaint, pattern, advice in _USUAL_SLIPS:
        if re.search(complaint, message) and re.search(pattern, lines[line - 1]):
            message += f"; {advice}"
            break
    return BadInputError(f"{source.name}:{line}: not valid TOML: {message}\n  {lines[line - 1]!r}")


def read_source(path: Path, what: str) -> Source:
    """`what` names the kind of file in messages."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise BadInputError(f"{path}: a {what} can have {_MAX_FILE_BYTES // 1024} KiB")
        return Source(str(path), path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInputError(f"cannot read the {what} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInputError(f"{path} is not UTF-8 text; save it with the UTF-8 encoding") from None


def toml_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else toml_value(key)


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        return (
            "{ "
            + ", ".join(f"{toml_key(key)} = {toml_value(it)}" for key, it in value.items())
            + " }"
        )
    if isinstance(value, list) and value:
        return "[\n" + "".join(f"  {toml_value(each)},\n" for each in value) + "]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")


def toml_document(document: Mapping[str, Any]) -> str:
    """A whole file. Every table keeps the order of its keys, since that of axes has a meaning."""

    def assignments(table: Mapping[str, Any]) -> str:
        return "".join(f"{toml_key(key)} = {_on_one_line(it)}\n" for key, it in table.items())

    plain, sections = {}, []
    for key, value in document.items():
        if isinstance(value, Mapping):
            sections.append(f"[{toml_key(key)}]\n{assignments(value)}")
        elif isinstance(value, list) and value and all(isinstance(it, Mapping) for it in value):
            sections += [f"[[{toml_key(key)}]]\n{assignments(each)}" for each in value]
        else:
            plain[key] = value
    return "\n".join([assignments(plain), *sections])


def _on_one_line(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{toml_key(key)} = {_on_one_line(it)}" for key, it in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_on_one_line, value))}]"
    return toml_value(value)
