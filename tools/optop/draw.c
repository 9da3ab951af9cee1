// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a sheet on a terminal of any size. */
#include <curses.h>
#include <inttypes.h>
#include <wchar.h>

#include "tools/common/format.h"
#include "tools/optop/screen.h"

#define TITLE_LINE 3
#define COUNT_WIDTH 9
#define BAR_WIDTH 10
#define WHERE_WIDTH 22

/* Narrower terminals do without these columns. */
#define WIDTH_FOR_COUNT 40
#define WIDTH_FOR_WHERE 64
#define WIDTH_FOR_BAR 80

static const char *const help[] = {
	"f i p e       list functions, images, processes or events; Tab goes round",
	"Up Down       move; also j k, PageUp PageDown, Home End",
	"Enter         a function: its callers; anything else: its functions",
	"c l           the callers, or the source lines, of a function",
	"Esc Left      back; in a list, drop the filter, then the image or process",
	"/             filter by part of a function's, image's or command's name",
	"+ -           a longer or shorter window",
	"Space         pause and resume; a paused profile can still be explored",
	"h ?           this help",
	"q             quit",
};

/* Fills @width cells from @x on, and returns where they end. Text that is cut ends in '>'. */
static int put(int y, int x, int width, const char *text)
{
	int end = MIN(x + width, COLS);
	mbstate_t state = { 0 };

	if (y < 0 || y >= LINES || x >= end)
		return end;
	mvhline(y, x, ' ' | getattrs(stdscr), end - x);
	while (*text) {
		wchar_t wide = '?';
		size_t length = mbrtowc(&wide, text, MB_CUR_MAX, &state);

		if (length > MB_CUR_MAX) {
			state = (mbstate_t){ 0 };
			length = 1;
		}
		/* Such as the marks that turn the direction of writing. */
		if (wcwidth(wide) < 1)
			wide = '?';
		if (x + wcwidth(wide) > end) {
			mvaddch(y, end - 1, '>');
			break;
		}
		mvaddnwstr(y, x, &wide, 1);
		x += wcwidth(wide);
		text += length;
	}
	return end;
}

struct cells {
	char count[32], percent[32], bar[BAR_WIDTH + 1];
	const char *where, *name;
};

static void put_cells(const struct sheet *sheet, int y, const struct cells *cells)
{
	int x = 0;

	put(y, 0, COLS, "");
	if (COLS >= WIDTH_FOR_COUNT || !sheet->total)
		x = put(y, x, COUNT_WIDTH, cells->count) + 1;
	if (sheet->total)
		x = put(y, x, PERCENT_WIDTH, cells->percent) + 1;
	if (sheet->total && COLS >= WIDTH_FOR_BAR)
		x = put(y, x, BAR_WIDTH, cells->bar) + 1;
	if (sheet->where_title && COLS >= WIDTH_FOR_WHERE)
		x = put(y, x, WHERE_WIDTH, cells->where ?: "") + 1;
	put(y, x, COLS, cells->name);
}

static void put_row(const struct sheet *sheet, int y, const struct row *row)
{
	struct cells cells = { .where = row->where, .name = row->name };
	double share = sheet->total ? (double)row->count / sheet->total : 0;

	if (row->count) {
		snprintf(cells.count, sizeof(cells.count), "%*" PRIu64, COUNT_WIDTH, row->count);
		snprintf(cells.percent, sizeof(cells.percent), "%*.1f%%", PERCENT_WIDTH - 1,
			 100 * share);
		memset(cells.bar, '|', (size_t)(MIN(share, 1) * BAR_WIDTH + 0.5));
	}
	put_cells(sheet, y, &cells);
}

/* A low terminal gives up the header first. */
static int title_line(void)
{
	return MIN(TITLE_LINE, MAX(LINES - 4, 0));
}

size_t screen_rows(void)
{
	return MAX(LINES - title_line() - 2, 1);
}

static void put_rows(struct screen *screen)
{
	const struct sheet *sheet = &screen->sheet;
	size_t room = screen_rows(), last_start = sheet->rows.count - MIN(sheet->rows.count, room);

	screen->first_shown = MIN(MIN(screen->first_shown, screen->cursor), last_start);
	if (screen->cursor >= screen->first_shown + room)
		screen->first_shown = screen->cursor - room + 1;
	attrset(A_BOLD | A_UNDERLINE);
	put_cells(sheet, title_line(),
		  &(struct cells){ "  samples", "      %", "", sheet->where_title,
				   sheet->name_title });
	for (size_t i = screen->first_shown; i < MIN(sheet->rows.count, screen->first_shown + room);
	     i++) {
		attrset(i == screen->cursor ? A_REVERSE : A_NORMAL);
		put_row(sheet, title_line() + 1 + (int)(i - screen->first_shown),
			&sheet->rows.items[i]);
	}
}

static void put_footer(const struct screen *screen)
{
	const struct view *view = &screen->top->view;
	const char *keys =
		"f i p e views  Enter open  l lines  / filter  +- window  Space pause  ? help";
	AUTO_FREE char *prompt = sheet_text("filter: %s_", view->filter);

	if (screen->helping)
		keys = "any key goes back";
	else if (view->kind >= NR_GROUPINGS)
		keys = "Esc back  c callers  l lines  +- window  Space pause  ? help  q quit";
	attrset(screen->typing ? A_BOLD : A_DIM);
	if (LINES > 2 || screen->typing)
		put(LINES - 1, 0, COLS, screen->typing ? prompt : keys);
}

void screen_draw(struct screen *screen)
{
	erase();
	for (int y = 0; y < title_line(); y++) {
		attrset(y == 1 ? A_NORMAL : A_BOLD);
		put(y, 0, COLS, screen->sheet.header[y] ?: "");
	}
	attrset(A_NORMAL);
	for (size_t i = 0; screen->helping && i < ARRAY_SIZE(help); i++)
		put(title_line() + (int)i, 0, COLS, help[i]);
	if (!screen->helping)
		put_rows(screen);
	put_footer(screen);
	refresh();
}
