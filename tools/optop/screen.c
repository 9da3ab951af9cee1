// SPDX-License-Identifier: GPL-2.0-or-later
/* What each key does, and when the screen is refreshed. */
#include "tools/optop/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>

#include "libutil/clock.h"
#include "libutil/command.h"

#define ESCAPE 27
#define ESCAPE_DELAY_MS 50

/* While there is nothing to show yet. */
#define EAGER_DELAY_NS (500 * NSEC_PER_MSEC)

static const unsigned int window_seconds[] = { 1, 2, 5, 10, 30, 60 };

static void rebuild(struct screen *screen)
{
	struct top *top = screen->top;
	struct sheet *sheet = &screen->sheet;

	sheet_clear(sheet);
	sheet_build(sheet, &top->history, &top->view, &top->query);
	for (size_t i = 0; screen->marked.chosen && i < sheet->rows.count; i++)
		if (digest_equal(&sheet->rows.items[i].subject.key, &screen->marked.key))
			screen->cursor = i;
	screen->cursor = MIN(screen->cursor, MAX(sheet->rows.count, 1) - 1);
}

static void show(struct screen *screen, enum view_kind kind)
{
	struct view *view = &screen->top->view;

	screen->marked = (struct subject){ 0 };
	/* A list of one row would be of no use, so the cursor takes the place of the choice. */
	if (kind < VIEW_EVENTS)
		screen->marked = TAKE_AND_SET(view->only[kind], screen->marked);
	if (kind < NR_GROUPINGS)
		view->only[VIEW_FUNCTIONS].chosen = false;
	view->kind = kind;
	screen->cursor = 0;
	rebuild(screen);
	if (kind == VIEW_LINES)
		screen->cursor = screen->sheet.hottest;
	screen->first_shown = screen->cursor - MIN(screen->cursor, screen_rows() / 2);
}

/* Narrows the view to the row under the cursor, and shows that as @kind. */
static void open_row(struct screen *screen, enum view_kind kind)
{
	struct view *view = &screen->top->view;

	if (view->kind < NR_GROUPINGS) {
		if (!screen->sheet.rows.count)
			return;
		view->only[view->kind] = screen->sheet.rows.items[screen->cursor].subject;
	}
	show(screen, view->only[VIEW_FUNCTIONS].chosen ? kind : VIEW_FUNCTIONS);
}

static void go_back(struct screen *screen)
{
	struct view *view = &screen->top->view;

	if (view->kind >= NR_GROUPINGS)
		show(screen, VIEW_FUNCTIONS);
	else if (view->filter[0])
		view->filter[0] = '\0';
	else if (view->only[VIEW_IMAGES].chosen)
		show(screen, VIEW_IMAGES);
	else if (view->only[VIEW_PROCESSES].chosen)
		show(screen, VIEW_PROCESSES);
}

static void change_window(struct view *view, bool longer)
{
	u64 before = view->window_ns;

	for (size_t i = 0; i < ARRAY_SIZE(window_seconds); i++) {
		u64 step = window_seconds[i] * NSEC_PER_SEC;

		if (longer ? step > before && view->window_ns == before : step < before)
			view->window_ns = step;
	}
}

/* Returns false for another key. */
static bool move_cursor(struct screen *screen, int key)
{
	const s64 count = (s64)screen->sheet.rows.count, leap = (s64)screen_rows();
	const struct {
		int key;
		s64 by;
	} moves[] = { { KEY_UP, -1 },	    { 'k', -1 },	  { KEY_DOWN, 1 },
		      { 'j', 1 },	    { KEY_PPAGE, -leap }, { KEY_NPAGE, leap },
		      { KEY_HOME, -count }, { KEY_END, count } };

	for (size_t i = 0; count && i < ARRAY_SIZE(moves); i++) {
		if (moves[i].key != key)
			continue;
		screen->cursor = MIN(MAX((s64)screen->cursor + moves[i].by, 0), count - 1);
		screen->marked = screen->sheet.rows.items[screen->cursor].subject;
		/* At the top it stays with the hottest. */
		screen->marked.chosen &= screen->cursor > 0;
		return true;
	}
	return false;
}

static void type(struct screen *screen, int key)
{
	char *filter = screen->top->view.filter;
	size_t length = strlen(filter);

	if (key == ESCAPE) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f) {
		/* All the bytes of one UTF-8 character. */
		while (length && (filter[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX &&
		   length + 1 < sizeof(screen->top->view.filter)) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
	screen->typing = key != ESCAPE && key != '\n' && key != KEY_ENTER;
}

static void toggle_pause(struct top *top)
{
	top->view.paused = !top->view.paused;
	if (!top->view.paused)
		history_restart(&top->history);
}

static void obey(struct screen *screen, int key)
{
	struct view *view = &screen->top->view;

	for (enum view_kind kind = 0; kind < NR_GROUPINGS; kind++)
		if (key == view_names[kind][0])
			show(screen, kind);
	switch (key) {
	case '\t':
		show(screen, view->kind + 1 < NR_GROUPINGS ? view->kind + 1 : VIEW_FUNCTIONS);
		break;
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
	case 'c':
	case 'l':
		open_row(screen, key == 'l' ? VIEW_LINES : VIEW_CALLERS);
		break;
	case ESCAPE:
	case KEY_LEFT:
		go_back(screen);
		break;
	case '+':
	case '-':
		change_window(view, key == '+');
		break;
	case ' ':
		toggle_pause(screen->top);
		break;
	default:
		screen->typing = key == '/';
		screen->helping = key == 'h' || key == '?';
	}
}

/* Returns false to quit. */
static bool take_keys(struct screen *screen)
{
	for (int key; (key = getch()) != ERR;) {
		if (key == KEY_RESIZE)
			continue;
		if (screen->typing)
			type(screen, key);
		else if (key == 'q')
			return false;
		else if (TAKE_AND_SET(screen->helping, false) || move_cursor(screen, key))
			continue;
		else
			obey(screen, key);
		rebuild(screen);
	}
	return true;
}

static void open_terminal(void)
{
	/* Not the numbers' format. */
	setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin))
		die("cannot drive the terminal '%s'; set TERM, or use --batch",
		    getenv("TERM") ?: "");
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
}

static u64 next_read_ns(const struct top *top, u64 last_ns)
{
	return last_ns +
	       MIN(top->delay_ns, top->history.slices.count ? UINT64_MAX : EAGER_DELAY_NS);
}

void screen_run(struct top *top)
{
	struct screen screen = { .top = top };
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	u64 last_ns = clock_ns(CLOCK_MONOTONIC), refreshes = 0;

	open_terminal();
	rebuild(&screen);
	while (!(input.revents & ~POLLIN) && take_keys(&screen)) {
		u64 now = clock_ns(CLOCK_MONOTONIC), due_ns = next_read_ns(top, last_ns);

		if (now < due_ns) {
			screen_draw(&screen);
			/* A resize interrupts it. */
			poll(&input, 1, (int)howmany(due_ns - now, NSEC_PER_MSEC));
			continue;
		}
		last_ns = now;
		if (top->view.paused)
			continue;
		if (top->iterations && refreshes == top->iterations)
			break;
		history_read(&top->history);
		refreshes += top->history.saw_recorder;
		rebuild(&screen);
		screen_draw(&screen);
	}
	endwin();
	sheet_clear(&screen.sheet);
}
