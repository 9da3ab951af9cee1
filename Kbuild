# SPDX-License-Identifier: GPL-2.0-or-later
obj-m := oprofile.o
oprofile-y := $(addprefix kernel/,main.o session.o stats.o trigger/timer.o)
oprofile-y += $(addprefix kernel/fs/,controls.o fs.o stats_files.o)
oprofile-y += $(addprefix kernel/sample/,backtrace.o cookie.o deferred.o ibs_lbr.o \
	module_symbols.o sample.o unwind_tables.o)
oprofile-y += $(addprefix kernel/stream/,buffer_file.o cpu_buffer.o file_handover.o ring.o stream.o)
oprofile-$(CONFIG_PERF_EVENTS) += kernel/fs/counter_files.o \
	$(addprefix kernel/trigger/,counters.o multiplex.o pmu.o pmu_overflow.o)
oprofile-$(CONFIG_TRACEPOINTS) += kernel/sample/exec.o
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
