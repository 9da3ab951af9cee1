# SPDX-License-Identifier: GPL-2.0-or-later
obj-m := oprofile.o
oprofile-y := $(addprefix kernel/,buffer.o channel.o controls.o cookie.o deferred.o details.o \
	fs.o handover.o main.o modules.o ring.o sample.o session.o stats.o stats_files.o stream.o \
	tables.o timer.o trace.o)
oprofile-$(CONFIG_PERF_EVENTS) += $(addprefix kernel/,counter_files.o counters.o coverage.o hits.o pmu.o)
oprofile-$(CONFIG_TRACEPOINTS) += kernel/exec.o
oprofile-y += $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/unwind/*.c))
oprofile-$(CONFIG_X86) += kernel/arch/x86.o
oprofile-$(CONFIG_ARM) += kernel/arch/link.o kernel/arch/arm.o
oprofile-$(CONFIG_ARM64) += kernel/arch/link.o kernel/arch/arm64.o
oprofile-$(CONFIG_PPC) += kernel/arch/link.o kernel/arch/powerpc.o

ccflags-y := -I$(src) -I$(src)/include

# Debian exports this symbol; kernel.org does not.
ifneq ($(shell grep -sw task_work_add $(objtree)/Module.symvers),)
ccflags-y += $(if $(OPROFILE_NO_TASK_WORK),,-DHAVE_TASK_WORK_ADD)
endif
