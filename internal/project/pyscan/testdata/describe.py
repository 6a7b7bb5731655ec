"""Reads a JSON list of base64 sources, and describes each as CPython's parser sees it, or as null if it refuses."""

import ast
import base64
import json
import struct
import sys
import warnings


def value(node):
    if not isinstance(node, ast.Constant):
        return "?"
    if isinstance(node.value, str):
        text = "".join("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in node.value)
        return "text:" + text
    if node.value is None or isinstance(node.value, bool):
        return str(node.value).lower()
    if isinstance(node.value, (int, float)):
        return "number:" + struct.pack(">d", node.value).hex()
    return "?"


def describe(source):
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    facts = []
    for node in tree.body:
        call = node.value if isinstance(node, ast.Expr) else None
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            facts.append(f"call {call.func.id} on line {call.func.lineno}")
            for argument in sorted(call.args + call.keywords, key=lambda a: (a.lineno, a.col_offset)):
                if isinstance(argument, ast.keyword):
                    facts.append(f"{argument.arg}={value(argument.value)}" if argument.arg else "=?")
                else:
                    facts.append(f"={value(argument)}")
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            imports += [f"import {alias.asname or alias.name}" for alias in node.names]
    return facts + sorted(imports)


warnings.simplefilter("ignore")
json.dump([describe(base64.b64decode(source)) for source in json.load(sys.stdin)], sys.stdout)
