# SPDX-License-Identifier: GPL-3.0-or-later
# What a report of format version 1 says, less its sentences and the names that the reading
# machine's C library gives.
def names: map("\(.function):\(.line)") | join(" ");
# The first release gave the leaks of a heap that it had not searched as 0.
def metrics($checked): [.allocations, .frees, .bytes_allocated, .peak_bytes, .live_bytes, .live_blocks,
    .temporaries]
    + [.lost_bytes, .lost_blocks, .indirectly_lost_bytes, .indirectly_lost_blocks
       | if $checked then . // 0 else . end];
def rows(kind; values): [values] | sort[] | [kind] + .;

.leaks_checked as $checked |
["run", .complete, .target, .word_size, .byte_order, .runs, .seconds, .has_events, .leaks_checked],
rows("heap"; .heaps[] | [.name, .peak_seconds] + metrics($checked)),
rows("path"; .paths[] | [.heap, (.frames | names), .type, .tag] + metrics($checked)),
rows("function"; .functions[] | select(.probed) | [.name, .calls, .total_seconds, .traced.calls,
    .traced.self_seconds, .traced.max_seconds]),
rows("arc"; .arcs[] | [.caller, .callee, .calls]),
rows("unused"; .unused_functions[] | [.name]),
rows("thread"; .threads[] | [.name, .allocations, .bytes_allocated, .seconds, .stack_peak_bytes,
    (.stack_peak_frames | names), (.last_frames | names)]),
rows("marker"; .markers[] | [.name, .kind, .seconds, .live_bytes, ([.holdings[].live_bytes] | sort)]),
["timeline", (.timeline | length), ([.timeline[].highest_bytes] | max)],
["sizes", (.sizes[] | [.min_bytes, .allocations])]
