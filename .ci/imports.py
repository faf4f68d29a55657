"""Which of the project's files a module imports, directly or not, read from the source."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent


def _file(module):
    path = ROOT.joinpath(*module.split("."))
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


def _nodes(node):
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from _nodes(child)


def direct_imports(path):
    """Dotted names, including those imported inside functions."""
    names = set()
    for node in _nodes(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def closure(*modules):
    """Paths relative to the top folder. Package files hold no logic and are left out."""
    found, pending = set(), list(modules)
    while pending:
        path = _file(pending.pop())
        if path and path not in found:
            found.add(path)
            pending += direct_imports(path)
    return {p.relative_to(ROOT).as_posix() for p in found if p.name != "__init__.py"}
