@ SPDX-License-Identifier: GPL-2.0-or-later
@ ARM code for unwind_arm.c, which strips it. "rule" says what must hold at the next instruction:
@ the frame's address, then each register that is not in place, with lr last.
	.syntax unified
	.arch armv7-a
	.fpu vfpv3
	.macro rule text
.Lrule\@:
	.pushsection .expected
	.4byte .Lrule\@
	.asciz "\text"
	.popsection
	.endm
	.macro function name
	.balign 4
	.type \name, %function
\name:
	.endm

	.thumb
	.globl _start
function _start
	rule "root"
	mov lr, #0
	pop {r1}
	.irp name, early, variable, large, cases, dies, conditional, computed, clone, switches, arm
	bl \name
	.endr
	rule "root"
	udf #0

function early			@ shrink-wrapped, and ends in a tail call
	cbz r0, 1f
	rule "r13+0"
	push {r4, lr}
	rule "r13+8 r4@-8 r14@-4"
	vpush {d8-d9}
	rule "r13+24 r4@-8 r14@-4"
	bl leaf
	vpop {d8-d9}
	pop {r4, lr}
	rule "r13+0"
	b leaf
1:	rule "r13+0"
	bx lr

function leaf			@ keeps a register in another
	mov ip, r7
	movs r7, #20
	rule "r13+0 r7=r12"
	svc #0
	mov r7, ip
	bx lr

function variable		@ sp is known on only one of the paths into the loop
	push {r7, lr}
	add r7, sp, #0
1:	rule "r7+8 r7@-8 r14@-4"
	bl leaf
	sub sp, sp, r0
	cmp r0, #0
	bne 1b
	mov sp, r7
	rule "r13+8 r7@-8 r14@-4"
	pop {r7, pc}

function large
	push {r4, lr}
	ldr r4, =-0x12340
	add sp, r4
	rule "r13+74568 r4@-8 r14@-4"
	add sp, #0x12000
	rule "r13+840 r4@-8 r14@-4"
	add sp, #0x340
	pop {r4, pc}
	rule "none"
	.ltorg

function cases			@ the default cannot happen, and points at the next function
	push {r3, lr}
	cmp r0, #1
	bhi 4f
	tbb [pc, r0]
1:	rule "none"
	.byte (2f - 1b) / 2, (3f - 1b) / 2
2:	rule "r13+8 r14@-4"
	pop {r3, pc}
3:	sub sp, #8
	rule "r13+16 r14@-4"
	add sp, #8
	pop {r3, pc}
4:
function unreferenced
	rule "r13+0"
	push {r4, r5, r6, lr}
	rule "r13+16 r4@-16 r5@-12 r6@-8 r14@-4"
	pop {r4, r5, r6, pc}

function dies			@ its call does not return
	push {r3, lr}
	movs r4, #0
	rule "r13+8 r4? r14@-4"
	blx r0
function after_death
	rule "r13+0"
	adds r0, #1
	bx lr

function conditional
	push {r4, lr}
	sub sp, #8
	itt eq
	addeq sp, #8
	rule "none"
	popeq {r4, pc}
	rule "r13+16 r4@-8 r14@-4"
	add sp, #8
	pop {r4, pc}

function computed		@ nothing refers to the label
	push {r4, lr}
	cbz r0, 1f
	bx r0
	rule "r13+8 r4@-8 r14@-4"
	adds r4, #1
	bx r4
1:	pop {r4, pc}

function clone
	push {r4, r7}
	movs r7, #120
	svc #0
	rule "none"
	cmp r0, #0
	beq 1f
	rule "r13+8 r4@-8 r7@-4"
	pop {r4, r7}
	bx lr
1:	pop {r0, r1}
	rule "root"
	blx r1
	movs r7, #1
	svc #0

function switches		@ to another stack, as longjmp does
	mov sp, r0
	rule "none"
	bx lr

	.arm
function arm			@ with the old standard's frame
	mov ip, sp
	push {r11, ip, lr, pc}
	sub r11, ip, #4
	bic sp, sp, #31
	cmp r0, #1
	addls pc, pc, r0, lsl #2
	b 1f
	b 1f
	rule "r11+4 r11@-16 r14@-8"
	b 1f
1:	ldmdb r11, {r11, sp, pc}

	.thumb
function back_to_thumb
	rule "r13+0"
	push {r4, lr}
	pop {r4, pc}

@ Code that shows nothing of its frame. Only at its call is .ARM.exidx believed.
	.macro indexed text, directives:vararg
	.fnstart
	.irp directive, \directives
	\directive
	.endr
	rule "none"
	movs r0, #0
	rule "\text"
	blx r1
	udf #0
	.fnend
	.endm
	.macro opcodes text, bytes:vararg
	indexed "\text", ".unwind_raw 0, \bytes"
	.endm

	opcodes "r13+20 r4@-12 r5@-8 r14@-4", 0x01, 0xa9
	opcodes "r13+12 r5@-12 r11@-8 r14@-4", 0x84, 0x82
	opcodes "r7+16 r7@-8 r14@-4", 0x97, 0x03, 0x41, 0x84, 0x08
	opcodes "r13+16 r4@-16 r14@-12", 0xa8, 0xb1, 0x0c
	opcodes "r13+1040 r4@-8 r14@-4", 0xb2, 0x81, 0x01, 0xa8
	opcodes "r13+80 r4@-8 r14@-4", 0xc9, 0x81, 0xc8, 0x00, 0xd1, 0xb3, 0x01, 0xb8, 0x41, 0x00, 0x00, 0xa8
	indexed "r13+32 r6@-8 r14@-4", ".personality leaf", ".save {r6, lr}", ".pad #24"
	indexed "none", .cantunwind
	opcodes "none", 0x80, 0x00, 0xa8	@ refuses to unwind
	opcodes "none", 0xa8, 0x97		@ takes sp from a register too late
	opcodes "none", 0xa1			@ does not restore lr
	opcodes "none", 0xa8, 0xff		@ is not assigned

	.globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
	.set __aeabi_unwind_cpp_pr0, leaf
	.set __aeabi_unwind_cpp_pr1, leaf

	.section .note.GNU-stack, "", %progbits
