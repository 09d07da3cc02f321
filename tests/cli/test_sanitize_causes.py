"""--sanitize tells a fault from what follows from it, and names a buffer that is misused."""

import os

import pytest

on_oclgrind = pytest.mark.drivers("oclgrind")

START = """import numpy as np, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
"""

# A line's comment says whether its fault follows from a division by zero, or is its own.
DIVISIONS = '''
program = cl.Program(queue.context, """
int part(int a, int b) { return a / b; }
void put(global int *to, int at) {
    to[at] = 1;  // follows
}
kernel void early(global int *x, global int *table, int zero) {
    x[table[0] + 100] = 1;  // own
}
kernel void address(global int *x, global int *table, int zero) {
    int i = get_global_id(0), q = part(i + 8, zero);
    x[q] = i;  // follows
    put(x, q - 1);
    global int *moved = x + q - 1;
    *moved += 1;  // follows
    vstore2((int2)(0), q + 50, x);  // follows
    x[i + 100] = q;  // own
    atomic_add(&x[i + 100], q);  // own
}
kernel void control(global int *x, global int *table, int zero) {
    int i = get_global_id(0), own[2];
    x[200] = 1;  // own
    own[0] = 4 % zero;
    if (own[0] == 0)
        x[100] = 1;  // follows
    if (i > own[0])
        barrier(CLK_LOCAL_MEM_FENCE);  // follows
}
kernel void unset(global int *x, global int *table, int zero) {
    int own[2];
    own[1 - 4 / zero] = 1;
    x[get_global_id(0)] = own[0];  // follows
}
kernel void fill(global int *x, global int *table, int zero) {
    table[get_global_id(0)] = 4 / zero - 1;
}
kernel void later(global int *x, global int *table, int zero) {
    x[table[0]] = 1;  // follows
    x[100] = 1;  // own
}
kernel void apart(global int *x, global int *table, int zero) {
    x[x[1] + 100] = 1;  // own
}
kernel void twice(global int *x, global int *table, int zero) {
    int i = get_global_id(0), q = 8 / zero;
    x[i] = 8 % q;  // follows
}
""").build()
table = cl.array.zeros(queue, 4, np.int32)
for name in ("early", "address", "control", "unset", "fill", "later", "apart", "twice"):
    x = cl.array.zeros(queue, 4, np.int32)
    cl.Kernel(program, name)(queue, (4,), (4,), x.data, table.data, np.int32(0)).wait()
'''

FLAGS = '''
program = cl.Program(queue.context, """
int at(global int *from, int i) { return from[i]; }
int either(global int *from, int i) { return from[i]; }
kernel void add(global int *sums, global int *copies, global int *unread, global int *given) {
    int i = get_global_id(0);
    sums[i] = copies[i] = unread[i] = given[i];
    copies[i] = either(sums, i) + either(copies, i);
    sums[i] += 2;
    global int *row = copies + i;
    sums[i] = sums[i] + *row + at(copies, i);
    given[i] = 0;
}
kernel void again(global int *x) { x[get_global_id(0)]++; }
""").build()
add, again, flags = program.add, program.again, cl.mem_flags
given = cl.Buffer(queue.context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=np.ones(4, "i"))
for _ in range(3):
    buffers = [cl.Buffer(queue.context, flags.WRITE_ONLY, 16) for _ in range(3)]
    add(queue, (4,), None, *buffers, given)
    again(queue, (4,), None, buffers[0]).wait()
'''


@on_oclgrind
def test_what_may_follow_from_a_division_by_zero_is_marked(clcompat, folder):
    (folder / "app.py").write_text(START + DIVISIONS)
    findings = clcompat("run", "--sanitize", "--json", "app.py").json["findings"]
    lines = enumerate((START + DIVISIONS).split("\n"), 1)
    wanted = {(number, line.endswith("follows")) for number, line in lines if "// " in line}
    divisions = [
        finding
        for finding in findings
        if finding["rule"] == "zero-divisor" and not finding["follows"]
    ]
    others = [finding for finding in findings if finding not in divisions]
    assert {(finding["line"], bool(finding["follows"])) for finding in others} == wanted
    places = {f"app.py:{finding['line']}:{finding['column']}" for finding in divisions}
    assert {finding["follows"] for finding in others} == {"", *places}


@on_oclgrind
def test_a_buffer_that_is_used_against_its_flags_is_one_finding(clcompat, folder):
    (folder / "app.py").write_text(START + FLAGS)
    findings = clcompat("run", "--sanitize", "--json", "app.py").json["findings"]
    found = {finding["message"].split("'")[1]: finding for finding in findings}
    assert len(findings) == 3
    assert {name: finding["count"] for name, finding in found.items()} == {
        "sums": 60,
        "copies": 24,
        "given": 12,
    }
    assert "WRITE_ONLY" in found["sums"]["message"] and "READ_ONLY" in found["given"]["message"]
    assert "in kernel again" in found["sums"]["details"][-1]


def test_sanitize_says_that_it_does_not_work_on_windows(here, monkeypatch):
    monkeypatch.delattr(os, "mkfifo")
    ran = here("run", "--sanitize", "edges.py")
    assert ran.status == 2 and "does not work on Windows" in ran.err and "WSL" in ran.err
