#!/usr/bin/env python3
"""Writes the two generated tables of lib/Torch/Dialect.

Schemas.inc holds every ATen and quantized_decomposed schema of the installed
PyTorch, torchao's affine ones, and those of ExecuTorch's ops for language
models. DialectOps.inc holds the ops that the installed torch-mlir defines.
"""

import argparse
import importlib
import importlib.metadata
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch_mlir.dialects import _torch_ops_gen

PYTORCH_OPS = r"(aten|prims?|quantized_decomposed)::.*"
AFFINE_OPS = r"torchao::(choose_qparams|quantize|dequantize)_affine"
LANGUAGE_OPS = r"llama::\w*(sdpa|cache)\w*"
TAG_FLAGS = {
    "nondeterministic_seeded": "RANDOM",
    "core": "CORE",
    "pointwise": "POINTWISE",
    "inplace_view": "RESHAPES_IN_PLACE",
}
SHARED_SYNTAX = r"torch\.(aten|prims?|quantized\w*|torchvision)\.(?!CreateObject|Enter)"
TYPE_NAMES = ("Tensor", "int", "float", "bool", "str", "number")


def full_name(schema: Any) -> str:
    return f"{schema.name.replace('::', '.')}.{schema.overload_name or 'default'}"


def is_written(argument: Any) -> bool:
    return argument.alias_info is not None and argument.alias_info.is_write


def type_text(jit_type: Any) -> str:
    """One of TYPE_NAMES or `other`, then `?` and `[]` as in PyTorch."""
    if isinstance(jit_type, torch.OptionalType):
        return type_text(jit_type.getElementType()) + "?"
    if isinstance(jit_type, torch.ListType):
        return type_text(jit_type.getElementType()) + "[]"
    return str(jit_type) if str(jit_type) in TYPE_NAMES else "other"


def default_text(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ",".join(default_text(item) for item in value) + "]"
    if isinstance(value, str):
        return "'" + value.replace(";", "") + "'"
    return repr(value)


def argument_text(argument: Any) -> str:
    text = f"{argument.name}{'!' * is_written(argument)} {type_text(argument.type)}"
    if argument.has_default_value():
        text += f" {default_text(argument.default_value)}"
    return text


def tags_of(schema: Any) -> set[str]:
    namespace, name = schema.name.split("::")
    try:
        packet = getattr(getattr(torch.ops, namespace), name)
        overload = getattr(packet, schema.overload_name or "default")
    except (AttributeError, RuntimeError):
        return set()
    return {tag.name for tag in overload.tags}


def flags_of(schema: Any) -> str:
    flags = [flag for tag, flag in TAG_FLAGS.items() if tag in tags_of(schema)]
    if any(is_written(argument) for argument in schema.arguments):
        flags.append("MUTATES")
    elif any(result.alias_info is not None for result in schema.returns):
        flags.append("ALIASES")
    return "|".join(flags) or "0"


def functional_twin(schema: Any, by_name: dict[str, list[Any]]) -> str:
    """The op that returns what `schema` writes into one of its arguments."""
    written = [argument for argument in schema.arguments if is_written(argument)]
    if len(written) != 1 or not isinstance(written[0].type, torch.TensorType):
        return ""
    if written[0].is_out:
        base = schema.name
    elif written[0].name == schema.arguments[0].name:
        base = re.sub(r"::__i(\w+__)$", r"::__\1", schema.name)
        base = base if base.endswith("__") else base.removesuffix("_")
    else:
        return ""
    wanted = [str(a.type) for a in schema.arguments if not a.is_out]
    for twin in by_name[f"{base}_functional"] + by_name[base]:
        if (
            [str(a.type) for a in twin.arguments] == wanted
            and not any(is_written(a) for a in twin.arguments)
            and [str(r.type) for r in twin.returns] == ["Tensor"]
        ):
            return full_name(twin)
    return ""


def quoted(text: str) -> str:
    escaped = text.encode("unicode_escape").decode().replace('"', '\\"')
    return '"' + escaped.replace("??", "?\\?") + '"'


def schemas_after(module: str, names: str) -> dict[str, Any]:
    importlib.import_module(module)
    found = torch._C._jit_get_all_schemas()
    return {full_name(x): x for x in found if re.fullmatch(names, x.name)}


def schema_rows() -> Iterator[str]:
    schemas = schemas_after("torch.ao.quantization.fx._decomposed", PYTORCH_OPS)
    # Second, as it adds to PyTorch's namespaces too.
    schemas |= schemas_after("torchao.quantization.quant_primitives", AFFINE_OPS)
    language = schemas_after(
        "executorch.extension.llm.custom_ops.custom_ops", LANGUAGE_OPS
    )
    schemas |= {name: x for name, x in language.items() if not x.overload_name}
    by_name: dict[str, list[Any]] = defaultdict(list)
    for _, schema in sorted(schemas.items()):
        by_name[schema.name].append(schema)
    for name, schema in sorted(schemas.items()):
        arguments = ";".join(argument_text(a) for a in schema.arguments)
        twin = functional_twin(schema, by_name)
        yield (
            f"SCHEMA({quoted(name)}, {flags_of(schema)}, {len(schema.returns)}, "
            f"{quoted(twin)}, {quoted(arguments)})"
        )


def dialect_rows() -> Iterator[str]:
    """Only ops with fixed counts and no attributes: they share one syntax."""
    rows = {}
    classes: list[Any] = [*filter(inspect.isclass, vars(_torch_ops_gen).values())]
    for op in classes:
        if "_ODS_REGIONS" not in vars(op):
            continue
        source = inspect.getsource(op.__init__)
        if re.search(r"\.extend\(|attributes\[", source) or op._ODS_REGIONS[0]:
            continue
        if re.match(SHARED_SYNTAX, op.OPERATION_NAME):
            results = sum(
                ".results[" in inspect.getsource(member.fget)
                for member in vars(op).values()
                if isinstance(member, property) and member.fget
            )
            rows[op.OPERATION_NAME] = (source.count("operands.append("), results)
    for name, (operands, results) in sorted(rows.items()):
        yield f'OP("{name}", {operands}, {results})'


def table(package: str, rows: Iterator[str]) -> str:
    version = importlib.metadata.version(package).split("+")[0]
    origin = f"tools/dev/{Path(__file__).name} from {package} {version}"
    return "\n".join([f"// Generated by {origin}.", *rows, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "lib/Torch/Dialect"
    parser.add_argument("folder", type=Path, nargs="?", default=default)
    folder = parser.parse_args().folder
    (folder / "Schemas.inc").write_text(table("torch", schema_rows()))
    (folder / "DialectOps.inc").write_text(table("torch-mlir", dialect_rows()))


if __name__ == "__main__":
    main()
