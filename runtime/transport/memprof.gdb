# SPDX-License-Identifier: 0BSD
define memprof-dump-to
  dump binary memory $arg0 $memprof_start $memprof_end
  set $memprof_samples = ((unsigned long **) &memprof_layout)[5]
  if $memprof_samples
    append binary memory $arg0 $memprof_samples[0] $memprof_samples[0]+$memprof_samples[1]
  end
end

define memprof-dump
  set $memprof_start = ((unsigned long *) &memprof_layout)[0]
  set $memprof_end = $memprof_start + ((unsigned long *) &memprof_layout)[1]
  if *(unsigned char *) $memprof_start != 0x89
    echo memprof: this target has not begun to record; nothing was written\n
  else
    if $argc == 0
      memprof-dump-to memprof.cap
    else
      memprof-dump-to $arg0
    end
  end
end

document memprof-dump
Copy the capture out of the RAM of a halted or crashed target.
Usage: memprof-dump [FILE]
FILE is memprof.cap by default. No code runs on the target.
end
