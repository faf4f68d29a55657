"""Read the YAML of parameter files and settings."""

from typing import Any

import yaml

from pipeline.support.errors import UserError

MAX_VALUES = 100_000  # with every alias written out


class _Loader(yaml.SafeLoader):
    def construct_yaml_int(self, node: yaml.ScalarNode) -> Any:
        """2:6 is a range of columns, not 126 in base 60."""
        return node.value if ":" in node.value else super().construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def _check_aliases(root: yaml.Node) -> None:
    """A few lines of aliases to aliases can stand for more values than any memory holds."""
    waiting, count = [root], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            waiting += (own for pair in node.value for own in pair)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        if (count := count + 1) + len(waiting) > MAX_VALUES:
            raise UserError(f"stands for more than {MAX_VALUES:,} values; use fewer aliases")


def load_yaml(text: str) -> Any:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check_aliases(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        marks = (error.context_mark, error.problem_mark)
        lines = " to ".join(map(str, sorted({mark.line + 1 for mark in marks if mark})))
        raise UserError(f"line {lines} is not valid YAML ({error.problem}); correct it") from None
