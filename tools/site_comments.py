"""A Griffe extension that shows the comment after a field or a constant as its docstring."""

import ast

from griffe import Attribute, Docstring, Extension, ObjectNode


class CommentsAsDocstrings(Extension):
    """Documents each attribute that has no docstring with the comment that ends its line."""

    def on_attribute_instance(
        self, *, node: ast.AST | ObjectNode, attr: Attribute, **kwargs: object
    ) -> None:
        if attr.docstring is None and attr.lines:
            comment = attr.lines[-1].partition("  # ")[2]
            if comment and not comment.startswith(("noqa", "type:")):
                attr.docstring = Docstring(comment, parent=attr)
