import pytest

BOMB = "vars:\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)
)
DOUBLING = 'vars: {a: [1]}\nsteps:\n- repeat: {times: 99, steps: [{set: {a: ["${a}", "${a}"]}}]}'
NESTED = "- repeat: {times: 1000, steps: [{repeat: {times: 1000, steps: [{press_at: {at: 1s, key: a}}]}}]}"
PAST_LIMITS = {
    "size": ("- wait: 1s\n" * 100_000, "1,000,000 bytes"),
    "nesting": ("steps: " + "[" * 100_000, "100 levels"),
    "aliases": (BOMB + "steps: []", "500,000 values"),
    "list": (DOUBLING, "2,000,000 items"),
    "text": ('vars: {a: ab}\nsteps:\n- repeat: {times: 99, steps: [{set: {a: "${a}${a}"}}]}', "2,000,000 items"),
    "work": ("- say: ${[0 for a in range(9999) for b in range(a) if a < 0]}", "1,000,000 turns"),
    "comprehension": ("- say: ${[[a, b] for a in range(9999) for b in range(9999)]}", "2,000,000 items"),
    "loop": ("- repeat: {times: 1000000000, steps: [{press_at: {at: 1s, key: a}}]}", "500,000 events"),
    "loops": (NESTED, "500,000 events"),
    "typing": ("- type: ${'a' * 300000}", "500,000 events"),
}


@pytest.mark.parametrize(("text", "limit"), PAST_LIMITS.values(), ids=PAST_LIMITS)
def test_past_a_limit_it_is_refused_by_name(workspace, text, limit):
    assert f"past the limit of {limit}" in workspace.fails(text, code=2)


def test_includes_cannot_multiply_without_end(workspace):
    for level in range(12):
        workspace.write(f"- include: {level + 1}.yaml\n" * 10, f"{level}.yaml")
    workspace.write("- wait: 1s", "12.yaml")
    assert "the expansion of includes is past the limit" in workspace.fails("- include: 0.yaml", code=2)
