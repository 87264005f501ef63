"""What a run says of fields."""

from dataclasses import dataclass, field

from striver.core.fields import FieldKind

NOT_DECLARED = "not declared. To publish one, add a table [fields.NAME] to striver.toml"
WITHDRAWN = "declared with published = false"

_MOST_NAMES, _SHOWN_NAMES = 1000, 20


@dataclass(slots=True)
class FieldReport:
    """The fields of the documents that were read."""

    published: dict[str, FieldKind] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, and how to publish it."""
    notes: dict[str, str] = field(default_factory=dict)
    """The first doubt about each field."""

    def leave_out(self, name: str, why: str) -> None:
        """Records whose keys are data, such as user names, have no end of names."""
        if len(self.left_out) < _MOST_NAMES:
            self.left_out.setdefault(name, why)

    def left_out_lines(self) -> list[str]:
        """A sentence for each reason."""
        lines = []
        for why in dict.fromkeys(self.left_out.values()):
            names = sorted(name for name, its in self.left_out.items() if its == why)
            more = f" and {len(names) - _SHOWN_NAMES:,} more" * (len(names) > _SHOWN_NAMES)
            lines.append(f"Fields left out: {', '.join(names[:_SHOWN_NAMES])}{more}; {why}.")
        return lines

    def __add__(self, other: "FieldReport") -> "FieldReport":
        return FieldReport(
            self.published | other.published,
            self.left_out | other.left_out,
            self.notes | other.notes,
        )
