"""ctypes declarations of the whole public API, read from miniml.h so that they cannot drift."""

import ctypes
import functools
import re
from typing import Any

import numpy as np

import places

HEADER = re.sub(r"/\*.*?\*/", "", (places.ROOT / "include/miniml.h").read_text(), flags=re.DOTALL)
CONSTANTS = {name: int(value) for name, value in re.findall(r"MINIML_(\w+)(?: =)? (\d+)\b", HEADER)}
CALLS = {
    name: (result, parameters)
    for result, name, parameters in re.findall(
        r"^MINIML_API ([\w *]+?)miniml_(\w+)\((.*?)\);", HEADER, flags=re.DOTALL | re.MULTILINE
    )
}
TYPES: dict[str, Any] = {
    "void": None,
    "size_t": ctypes.c_size_t,
    "uint64_t": ctypes.c_uint64,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "char": ctypes.c_char,
}


def c_type(declaration: str) -> Any:
    """Every pointer is void *, and every enum is int."""
    if "*" in declaration:
        return ctypes.c_void_p
    return TYPES.get(declaration.split()[0], ctypes.c_int)


def struct_fields(body: str) -> list[tuple[str, Any]]:
    fields = []
    for declaration in re.sub(r"\(\*(\w+)\)\(.*?\)", r"*\1", body).split(";")[:-1]:
        for name, length in re.findall(r"(\w+)(?:\[(\w+)\])?(?:,|$)", declaration):
            count = CONSTANTS.get(length.removeprefix("MINIML_")) or int(length or 0)
            fields.append((name, c_type(declaration) * count if count else c_type(declaration)))
    return fields


for _name, _body in re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, flags=re.DOTALL):
    TYPES[_name] = type(_name, (ctypes.Structure,), {"_fields_": struct_fields(_body)})


class MinimlError(Exception):
    """A call's failing status, with its message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def struct(name: str, address: int | None = None) -> Any:
    """A new, zeroed miniml_NAME, or the one at an address."""
    kind = TYPES[f"miniml_{name}"]
    return kind() if address is None else kind.from_address(address)


@functools.cache
def function(name: str) -> Any:
    result, parameters = CALLS[name]
    found = ctypes.CDLL(str(places.LIBRARY))[f"miniml_{name}"]
    found.restype = c_type(result)
    found.argtypes = [c_type(each) for each in parameters.split(",") if each != "void"]
    return found


def to_c(value: Any) -> Any:
    """Arrays and structs go by address, and text as UTF-8."""
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, ctypes.Structure):
        return ctypes.byref(value)
    return value.encode() if isinstance(value, str) else value


def made_kind(name: str) -> str | None:
    """The T of a call whose first parameter is `T **`, such as "matrix"."""
    found = re.match(r"miniml_(\w+) \*\*", CALLS[name][1])
    return found[1] if found else None


def call(name: str, *arguments: Any) -> Any:
    """Calls miniml_NAME. Leave out its `error`, and a first `T **`, whose object is returned."""
    result, _ = CALLS[name]
    given = [to_c(each) for each in arguments]
    if not result.startswith("miniml_status"):
        return function(name)(*given)
    made, error = ctypes.c_void_p(), struct("error")
    if made_kind(name):
        given.insert(0, ctypes.byref(made))
    if status := function(name)(*given, ctypes.byref(error)):
        raise MinimlError(status, f"miniml_{name}: {error.message.decode()}")
    return made.value


def text(address: int) -> str:
    return ctypes.string_at(address).decode()
