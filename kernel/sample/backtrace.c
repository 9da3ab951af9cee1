// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks the stacks of current in place. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "kernel/arch.h"
#include "kernel/compat.h"
#include "kernel/sample/backtrace.h"
#include "kernel/sample/unwind_tables.h"
#include "kernel/session.h"

/* How far below the wanted word a window begins: saved registers lie there. */
#define WINDOW_BEHIND 64

/* The program chooses its stack and its rules, so reads are rationed: interrupts are off. */
#define BASE_CREDIT 256
#define CREDIT_PER_FRAME 2
#define STACK_COST 1
#define LOOK_UP_COST 1
#define CODE_COST 8 /* the bytes are then decoded */
#define FAULT_COST 32

struct walk {
	struct op_trace *trace;
	struct op_site *sites;
	u64 *next;	   /* in channel->trace */
	unsigned int room; /* in frames */
	unsigned int nr_sites;
};

/* Reading a device can change it, and on some machines faults beyond any fixup. */
static noinline bool learn_memory(struct op_channel *channel, unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, address);

	if (!vma || (vma->vm_flags & (VM_IO | VM_PFNMAP)))
		return false;
	channel->memory_start = vma->vm_start;
	channel->memory_size = vma->vm_end - vma->vm_start;
	return true;
}

static __always_inline bool is_memory(struct op_channel *channel, unsigned long address)
{
	return address - channel->memory_start < channel->memory_size ||
	       learn_memory(channel, address);
}

/* Inline, since hardened kernels check a buffer at length unless its size is a constant. */
static __always_inline bool copy_in(void *to, const void __user *from, size_t size)
{
	bool copied;

	pagefault_disable();
	copied = access_ok(from, size) && !__copy_from_user_inatomic(to, from, size);
	pagefault_enable();
	return copied;
}

static __always_inline bool pay(struct op_channel *channel, int cost)
{
	channel->credit -= cost;
	if (likely(channel->credit >= 0))
		return true;
	channel->cursor.starved = true;
	return false;
}

static __always_inline int read_user(struct unwind_cursor *cursor, void *to, unsigned long address,
				     size_t size, int cost)
{
	struct op_channel *channel = container_of(cursor, struct op_channel, cursor);

	if (!pay(channel, cost))
		return -EFAULT;
	if (is_memory(channel, address) && is_memory(channel, address + size - 1) &&
	    copy_in(to, (const void __user *)address, size))
		return 0;
	channel->credit -= FAULT_COST;
	return -EFAULT;
}

/* Within the word's own pages, so that an absent neighbour does no harm. */
static int read_stack(struct unwind_cursor *cursor, u64 address)
{
	struct op_channel *channel = container_of(cursor, struct op_channel, cursor);
	const unsigned long size = sizeof(channel->stack), in_page = offset_in_page(address);
	unsigned long behind = min_t(unsigned long, in_page, WINDOW_BEHIND);

	if (in_page + cursor->abi.word_size <= PAGE_SIZE && in_page - behind + size > PAGE_SIZE)
		behind = in_page + size - PAGE_SIZE;
	/* A copy that fails may still have overwritten the last window. */
	cursor->window.size = 0;
	if (address != (unsigned long)address ||
	    read_user(cursor, channel->stack, address - behind, size, STACK_COST))
		return -EFAULT;
	cursor->window = (struct unwind_window){ address - behind, channel->stack, size };
	return 0;
}

static int read_code(struct unwind_cursor *cursor, u64 address, void *to, u32 size)
{
	return address == (unsigned long)address ? read_user(cursor, to, address, size, CODE_COST)
						 : -EFAULT;
}

static bool may_be_code(struct unwind_cursor *cursor, u64 address)
{
	struct op_channel *channel = container_of(cursor, struct op_channel, cursor);
	const struct vm_area_struct *vma;
	struct op_range data = { address, ULONG_MAX };

	if (address < PAGE_SIZE || address >= TASK_SIZE)
		return false;
	for (unsigned int i = 0; i < OP_NR_DATA_RANGES && i < channel->nr_data; i++)
		if (address >= channel->data[i].start && address < channel->data[i].end)
			return false;
	if (!pay(channel, LOOK_UP_COST))
		return true;
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start > address)
		data.end = vma->vm_start;
	else if (vma && (vma->vm_flags & VM_EXEC))
		return true;
	else if (vma)
		data = (struct op_range){ vma->vm_start, vma->vm_end };
	channel->data[channel->nr_data++ % OP_NR_DATA_RANGES] = data;
	return false;
}

static __always_inline struct op_site *add_site(struct walk *walk, const struct op_place *place)
{
	struct op_site *site = &walk->sites[walk->nr_sites++ % OP_NR_SITES];
	const struct op_table *table;

	site->mapping.start = place->start;
	site->mapping.end = place->end;
	site->mapping.bias = place->bias;
	site->mapping.shift = 0;
	site->mapping.table = NULL;
	site->cookie = place->cookie;
	site->end = 0;
	if (place->anonymous) {
		walk->trace->anonymous = true;
		return site;
	}
	table = op_cookie_table(walk->trace->channel, place);
	if (!table) {
		site->end = OP_END_NO_TABLE;
	} else if (table->use == OP_TABLE_RULES) {
		site->mapping.table = &table->rules;
		site->mapping.serial = table->serial;
		if (place->slot->key.kind == OP_COOKIE_TEXT_COPY)
			site->mapping.shift = table->rules.start_code;
	} else if (table->use == OP_TABLE_NONE) {
		site->end = OP_END_NO_RULE;
	}
	return site;
}

static __always_inline bool holds(const struct op_site *site, u64 address)
{
	return address >= site->mapping.start && address < site->mapping.end;
}

/* These two give the site of @address, or an error as from op_cookie_for_address(). */
static __always_inline const struct op_site *look_up_site(struct walk *walk, unsigned long address)
{
	struct op_place place __uninitialized;
	int ret = op_cookie_for_address(walk->trace->channel, address, &place);

	return ret ? ERR_PTR(ret) : add_site(walk, &place);
}

static __always_inline const struct op_site *find_site(struct walk *walk, u64 address)
{
	for (unsigned int i = 0; i < OP_NR_SITES && i < walk->nr_sites; i++)
		if (holds(&walk->sites[i], address))
			return &walk->sites[i];
	return address == (unsigned long)address ? look_up_site(walk, address) : ERR_PTR(-EFAULT);
}

/* Records the cursor's frame and moves to its caller. Returns 0, or why there is none. */
static __always_inline int step(struct walk *walk, struct unwind_cursor *cursor,
				const struct op_site *site)
{
	const struct unwind_mapping *mapping = &site->mapping;
	u64 offset = cursor->address + mapping->bias + mapping->shift;
	int end = site->end ?: unwind_to_caller(cursor, mapping->table, &offset);

	*walk->next++ = (offset - mapping->shift) & ~OP_TRACE_COOKIE;
	walk->room--;
	return end;
}

/* @site is the one whose cookie holds for the next frame, if any. @memo may be NULL. */
static __always_inline int add_frames(struct walk *walk, struct unwind_cursor *cursor,
				      const struct op_site *site, struct unwind_memo *memo)
{
	int end = 0;

	while (!end) {
		size_t count;

		if (!walk->room)
			return OP_END_DEPTH;
		if (!site || !holds(site, cursor->address)) {
			site = find_site(walk, cursor->address);
			if (IS_ERR(site))
				return PTR_ERR(site) == -EFAULT ? OP_END_NO_MAPPING : OP_END_DEPTH;
			*walk->next++ = OP_TRACE_COOKIE | site->cookie;
		}
		count = memo ? unwind_skim(cursor, memo, &site->mapping, walk->next, walk->room)
			     : 0;
		walk->next += count;
		walk->room -= count;
		if (walk->room && holds(site, cursor->address))
			end = step(walk, cursor, site);
	}
	return end;
}

/* Without a @place, the frame of @regs itself is recorded too. With one, the trace is empty. */
static enum op_trace_end walk_user(struct op_trace *trace, struct pt_regs *regs,
				   const struct op_place *place)
{
	const unsigned int depth = op_session.settings.backtrace_depth;
	struct op_channel *channel = trace->channel;
	struct unwind_cursor *cursor = &channel->cursor;
	struct unwind_memo *memo = &channel->memo;
	u64 *const words = channel->trace + 1;
	struct walk walk = { .trace = trace, .sites = channel->sites };
	int end;

	/* One ration serves for both passes. */
	channel->credit = BASE_CREDIT + CREDIT_PER_FRAME * depth;
	channel->memory_size = 0;
	channel->nr_data = 0;
	cursor->read_stack = read_stack;
	cursor->read_code = read_code;
	cursor->may_be_code = may_be_code;
	cursor->proofs = &channel->proofs;
	for (;; memo = NULL) {
		/* A frame that is not wanted goes where the trace's first word will. */
		walk.next = words + trace->words - !!place;
		walk.room = depth - trace->kernel_frames + !!place;
		walk.nr_sites = 0;
		op_arch_user_cursor(regs, cursor);
		if (place && (cursor->address < place->start || cursor->address >= place->end))
			return OP_END_BAD_FRAME;
		end = add_frames(&walk, cursor, place ? add_site(&walk, place) : NULL, memo);
		if (!memo || likely(!unwind_must_retrace(cursor)))
			break;
	}
	trace->words = walk.next - words;
	return end;
}

void op_trace_user(struct op_trace *trace, struct pt_regs *regs, const struct op_place *place)
{
	trace->end = walk_user(trace, regs, place);
}

/* On x86, a task that calls the firmware has other page tables loaded. This copy checks for that.
 */
static bool has_own_page_tables(void)
{
	char nothing;

	return !copy_from_user_nofault(&nothing, NULL, 0);
}

static enum op_trace_end continue_into_user(struct op_trace *trace)
{
	struct pt_regs *regs = task_pt_regs(current);
	struct mm_struct *mm = current->mm;
	enum op_trace_end end;

	if (current->flags & OP_PF_NO_USER_CODE)
		return OP_END_ROOT;
	/* In execve() the registers are the old program's and the mappings may be the new one's. */
	if (!mm || current->in_execve || !regs || !user_mode(regs) || !has_own_page_tables())
		return OP_END_NO_USER;
	/* This task may be the one that holds the lock, and may then sleep for days: never wait. */
	if (!mmap_read_trylock(mm))
		return OP_END_MMAP_BUSY;
	end = walk_user(trace, regs, NULL);
	mmap_read_unlock(mm);
	return end;
}

void op_trace_kernel(struct op_trace *trace, struct pt_regs *regs)
{
	trace->end =
		op_arch_walk_kernel(regs, trace->channel->trace + 1,
				    op_session.settings.backtrace_depth, &trace->kernel_frames);
	trace->words = trace->kernel_frames;
	if (trace->end == OP_END_ROOT)
		trace->end = continue_into_user(trace);
}

void op_trace_resume(struct op_trace *trace, const struct op_hit *hit, bool user_intact)
{
	memcpy(trace->channel->trace + 1, hit->frames, hit->nr_frames * sizeof(u64));
	trace->words = trace->kernel_frames = hit->nr_frames;
	trace->end = hit->end;
	if (trace->end == OP_END_ROOT && hit->has_user_code)
		trace->end = user_intact ? continue_into_user(trace) : OP_END_NO_USER;
}
