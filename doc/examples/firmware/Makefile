# SPDX-License-Identifier: GPL-3.0-or-later
# "make" builds this firmware with probes, runs it on an emulated Cortex-M3 and prints the report.
# It needs arm-none-eabi-gcc with newlib, and qemu-system-arm.
MEMPROF = memprof
BUILD = $(MEMPROF) cc arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -mthumb -Os -g
LDFLAGS = --specs=nano.specs --specs=rdimon.specs -Wl,--section-start=.vectors=0

report: memprof.cap
	$(MEMPROF) report --elf logger.elf memprof.cap

memprof.cap: logger.elf
	timeout 20 qemu-system-arm -M mps2-an385 -nic none -display none -monitor none -serial none \
		-semihosting -kernel logger.elf

logger.elf: logger.c
	$(BUILD) $(CFLAGS) logger.c \
		$(LDFLAGS) -lmemprof-semihost -o $@

clean:
	rm -f logger.elf memprof.cap

.PHONY: report clean
