"""Prints the library's sources, given as arguments, as one C file.

A header that sources share comes once, before the first that needs it. Each source is a unit, with
its templates pasted where it includes them. C has no scope between the file and the function, so
a unit's own functions, variables, types and constants get its name as a prefix, and its macros are
undefined at its end. That is what lets each instruction set paste the same kernel templates. A name
that a macro declares is left as it is, and the compiler says if two of those clash. A header's
names that do not start with miniml_ get its prefix likewise, in the files that include it.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SOURCE_ROOT = Path("src")
INCLUDE = re.compile(r'^#include "([^"]+)".*\n', re.MULTILINE)
GUARD = re.compile(r"^#ifndef (\w+_H)\n#define \1\n", re.MULTILINE)
DEFINE = re.compile(r"^#\s*define (\w+)", re.MULTILINE)
COMMENT = r"/\*.*?\*/|//[^\n]*"
LITERAL = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\d(?:[eEpP][+-]|[\w.])*"""
TOKEN = re.compile(rf"{COMMENT}|^#include[^\n]*|{LITERAL}|\w+|->|\S", re.DOTALL | re.MULTILINE)
DIRECTIVE = re.compile(r"^#(?:.*\\\n)*.*", re.MULTILINE)
TAGS = ("struct", "union", "enum")
CLOSERS = {"(": ")", "[": "]", "{": "}"}

PREAMBLE = """/* miniml as one source file. Build it beside miniml.h, with no special flags:
 *
 *     cc -O2 -c miniml.c        (then link with -lm -pthread)
 *
 * -DMINIML_PORTABLE keeps to ISO C99, -DMINIML_NO_THREADS leaves out threads, and -DMINIML_ASSERTS
 * keeps the internal checks. `make amalgamation` generates this file: change the sources instead.
 *
{licence}
 */
#if !defined(MINIML_ASSERTS) && !defined(NDEBUG)
#define NDEBUG
#endif

#ifdef __clang__ /* It excuses an unused inline function only in a header. */
#pragma clang diagnostic ignored "-Wunused-function"
#endif
"""


# ---- Files -----------------------------------------------------------------------------------


@cache
def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def header_named(name: str) -> Path | None:
    """None for the public header and for test shims, whose include lines stay."""
    path = SOURCE_ROOT / name
    return path if path.is_file() else None


def headers_of(path: Path) -> list[Path]:
    """All that a file includes, directly or not, each after those that it needs."""
    found: list[Path] = []
    for header in filter(None, map(header_named, INCLUDE.findall(text_of(path)))):
        found += [*headers_of(header), header]
    return list(dict.fromkeys(found))


def shared_headers(sources: list[Path]) -> list[Path]:
    """Those with an include guard, but for any that only an instruction set's source includes."""
    found: list[Path] = []
    for source in sources:
        headers = headers_of(source)
        if not any(header.name.startswith("vector_") for header in headers):
            found += [header for header in headers if GUARD.search(text_of(header))]
    return list(dict.fromkeys(found))


def pasted(path: Path, shared: list[Path]) -> str:
    """A file's text with its templates in place, and without its includes of shared headers."""

    def replace(line: re.Match[str]) -> str:
        header = header_named(line[1])
        if header is None:
            return line[0]
        return "" if header in shared else pasted(header, shared)

    return INCLUDE.sub(replace, text_of(path))


# ---- The names that a unit defines -----------------------------------------------------------


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in TAGS


def code_tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token[0].startswith(("/*", "//"))]


def group_end(tokens: list[str], start: int) -> int:
    """Where the token at `start` ends, with all up to its partner if it is a bracket."""
    end = start + 1
    if tokens[start] in CLOSERS:
        while tokens[end] != CLOSERS[tokens[start]]:
            end = group_end(tokens, end)
        end += 1
    return end


def groups(tokens: list[str]) -> Iterator[list[str]]:
    """Each token alone, but a bracket with all that it holds. Attributes and asm are left out."""
    start = 0
    while start < len(tokens):
        if tokens[start] in ("__attribute__", "__asm__"):
            start = group_end(tokens, start + 1)
            continue
        end = group_end(tokens, start)
        yield tokens[start:end]
        start = end


def declarators(tokens: list[str]) -> Iterator[list[list[str]]]:
    """Splits at commas, semicolons and the ends of function bodies."""
    parts: list[list[str]] = []
    for group in groups(tokens):
        is_body = group[0] == "{" and parts[-1][0] == "(" and ["="] not in parts
        if is_body or group[0] in ",;":
            yield parts
            parts = []
        else:
            parts.append(group)
    yield parts


def declared_names(parts: list[list[str]]) -> Iterator[str]:
    """The name in one declarator, with any tag or enum constants that it defines."""
    name = None
    for index, part in enumerate(parts):
        if part[0] == "(" and name and name.isupper():  # a macro's arguments
            name = None
            continue
        if part[0] == "{":
            if name:
                yield name
            if ["enum"] in parts[:index]:
                yield from (constant[0][0] for constant in declarators(part[1:-1]) if constant)
        elif part[0] == "(" and "*" in part[1:3] and parts[index + 1 :]:
            is_pointer = parts[index + 1][0] in "(["
            name = next(filter(is_name, reversed(part))) if is_pointer else name
        if part[0] in "([=":
            break
        name = part[0] if is_name(part[0]) else None
    if name:
        yield name


def own_names(unit: str, shared_names: set[str]) -> set[str]:
    """What a unit defines for itself. All that other units see starts with miniml_."""
    tokens = TOKEN.findall(DIRECTIVE.sub("", without_comments(unit)))
    names = {name for parts in declarators(tokens) for name in declared_names(parts)}
    exported = {name for name in names & shared_names if name.lower().startswith("miniml_")}
    return names - exported - set(DEFINE.findall(unit))


def without_comments(text: str) -> str:
    return TOKEN.sub(lambda token: " " if token[0].startswith(("/*", "//")) else token[0], text)


# ---- Renaming --------------------------------------------------------------------------------


def member_places(tokens: list[str]) -> set[int]:
    """Where a name is that of a struct's member, which may be spelled like one of the unit's."""
    places = set()
    for index, token in enumerate(tokens):
        if token in (".", "->"):
            places.add(index + 1)
        elif token == "offsetof":
            places.add(tokens.index(",", index) + 1)
        elif token == "{" and {"struct", "union"} & set(tokens[index - 2 : index]):
            at, end = index + 1, group_end(tokens, index) - 1
            while at < end:
                if tokens[at + 1] in ";,[:":
                    places.add(at)
                elif tokens[at : at + 2] == ["(", "*"]:
                    places.add(at + 2)
                at = group_end(tokens, at)
    return places


def renamed(unit: str, names: set[str], prefix: str) -> str:
    found = code_tokens(unit)
    members = member_places([token[0] for token in found])
    pieces, done = [], 0
    for index, token in enumerate(found):
        if token[0] in names and index not in members:
            pieces += [unit[done : token.start()], prefix]
            done = token.start()
    return "".join([*pieces, unit[done:]])


def prefix_of(path: Path) -> str:
    return f"{path.parent.name}_{path.stem}_"


@cache
def short_names(header: Path) -> set[str]:
    names = own_names(text_of(header), set())
    return {name for name in names if not name.lower().startswith("miniml_")}


def with_long_names(text: str, path: Path, shared: list[Path]) -> str:
    """A file's text, with a prefix on each short name that it has from a shared header."""
    for header in [*headers_of(path), path]:
        if header in shared and short_names(header):
            text = renamed(text, short_names(header), prefix_of(header))
    return text


def isolated(source: Path, shared: list[Path], shared_names: set[str]) -> str:
    unit = pasted(source, shared)
    macros = [macro for macro in dict.fromkeys(DEFINE.findall(unit)) if macro[0] != "_"]
    undefines = "".join(f"#undef {macro}\n" for macro in macros)
    unit = renamed(unit, own_names(unit, shared_names), prefix_of(source))
    return with_long_names(unit, source, shared) + undefines


def main() -> None:
    sources = [Path(argument) for argument in sys.argv[1:]]
    shared = shared_headers(sources)
    seen_by_all = "".join(map(text_of, [Path("include/miniml.h"), *shared]))
    shared_names = {token[0] for token in code_tokens(seen_by_all)}

    # base/ goes last: the system headers that it includes define macros such as `near` and `min`.
    sections = {}
    for source in sorted(sources, key=lambda source: source.parent.name == "base"):
        for header in headers_of(source):
            if header in shared and header not in sections:
                sections[header] = with_long_names(pasted(header, shared), header, shared)
        sections[source] = isolated(source, shared, shared_names)

    licence = "\n".join(f" * {line}".rstrip() for line in text_of(Path("LICENSE")).splitlines())
    whole = PREAMBLE.format(licence=licence)
    for path, text in sections.items():
        whole += f"\n/* {f'==== {path.as_posix()} ':=<94} */\n\n{text}"
    sys.stdout.buffer.write(whole.encode("utf-8"))


if __name__ == "__main__":
    main()
