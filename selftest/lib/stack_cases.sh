# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after profile.sh: the stacks that every source must get from programs/unwound.c.

# A case's name, which becomes its comm; its program and kind; and what follows the comm in its
# stacks, kernel frames aside. MAIN stands for the frames from the root to main.
stack_cases() {
	cat <<-'END'
		shares       unwound       shares       MAIN;shares;(half|third|fifth);burn
		libc         unwound       libc         MAIN;sort;.+;compare;work;burn
		vdso         unwound       vdso         MAIN;ask(;.+)?
		plt          unwound       plt          MAIN;hop(;[^;]+)?
		kernel       unwound       kernel       MAIN;enter;[^;]*getrandom.*_\[k\]
		signal       unwound       signal       MAIN;victim;.+;handler;work;burn
		altstack     unwound       altstack     MAIN;elsewhere;victim;.+;handler;work;burn
		noreturn     unwound       noreturn     MAIN;last_call;die;work;burn
		realigned    unwound       realigned    MAIN;realign;work;burn
		tall         unwound       tall         MAIN;tall(;descend)+;work;burn
		deep         unwound       deep         MAIN;deep(;descend)+;work;burn
		threads      unwound       threads      [^;]+;[^;]+;in_thread;burn
		jit          unwound       jit          MAIN;into_jit;[^;]+
		jit-callback unwound       jit-callback MAIN;across_jit;[^;]+;work;burn
		jit-bare     unwound       jit-bare     MAIN;across_bare_jit;[^;]+;work;burn
		by-hand      unwound       by-hand      MAIN;by_hand;clobber;work;burn
		debug-frame  unwound_debug libc         MAIN;sort;.+;compare;work;burn
		libc32       unwound32     libc         MAIN;sort;.+;compare;work;burn
		vdso32       unwound32     vdso         MAIN;ask(;.+)?
		kernel32     unwound32     kernel       MAIN;enter;.*getrandom.*_\[k\]
		signal32     unwound32     signal       MAIN;victim;.+;handler;work;burn
		realigned32  unwound32     realigned    MAIN;realign;work;burn
	END
}

# stack_cases_script MILLIONS: prints a script that runs every case, for recording them all at once.
stack_cases_script() {
	stack_cases | while read -r name program kind _; do
		ln -sf "$(command -v "$program")" "$name"
		echo "./$name $kind $1"
	done
}

# stack_is NAME [PERCENT]: in ./stacks, 90% of the case's samples have its stack, unmarked.
stack_is() {
	stack_pattern=$(stack_cases | awk -v name="$1" '$1 == name { print $4 }' |
		sed 's/^MAIN/_start;[^;]+;[^;]+;main/')
	mostly "^$1;$stack_pattern(;[^;]*_\\[k\\])*\$" "^$1;" "${2:-90}"
}

# stack_has_depth NAME COUNT: its commonest stack has that many frames of descend().
stack_has_depth() {
	equal "$(awk -v name="$1" 'index($0, name ";") == 1 && $NF > most {
		most = $NF; depth = gsub(/;descend/, "") } END { print depth }' stacks)" "$2"
}

# check_stack_cases [NAME]...: checks every case but those named. "tall" needs a depth of 512.
# shellcheck disable=SC2120 # the arguments are optional
check_stack_cases() {
	for stack_case in $(stack_cases | cut -d ' ' -f 1); do
		case " $* " in
		*" $stack_case "*) ;;
		*) check "the stack is whole and right: $stack_case" stack_is "$stack_case" ;;
		esac
	done
}
