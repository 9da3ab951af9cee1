/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows code without call-frame information to where it takes its frame down. */
#pragma once

#include "unwind/leaf.h"

/* For one frame. UNWIND_SEARCH_INSTRUCTIONS bounds a whole walk. */
#define EPILOGUE_MAX_INSTRUCTIONS 512
#define EPILOGUE_MAX_READS 24

enum epilogue_kind {
	EPILOGUE_NONE,	 /* none was found */
	EPILOGUE_LINKED, /* it returns through the record that the frame pointer is on */
	EPILOGUE_BARE,	 /* it returns without the frame pointer */
	/*
	 * It loads the frame pointer from @slot or above. After a step by the chain the stack
	 * pointer may be too low: an arm64 record lies anywhere in its frame, and HotSpot's
	 * adapters add to it.
	 */
	EPILOGUE_RESTORES,
};

struct epilogue {
	enum epilogue_kind kind;
	__u64 slot; /* for a bare one on x86, where the return address is */
};

/* From the cursor's frame, on x86 or arm64. */
struct epilogue unwind_find_epilogue(struct unwind_cursor *cursor, __u64 fp);
