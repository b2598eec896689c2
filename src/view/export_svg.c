/* A flame graph as a picture. It has no script, so it can be shown wherever an image can. */
#include <inttypes.h>

#include "analysis/flame.h"
#include "base/escape.h"
#include "view/export.h"
#include "view/text.h"

/* In pixels. */
#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define LETTER 7.3    /* of a monospaced font of 12 */
#define NARROWEST 0.2 /* a box that is drawn */

static const struct colour {
	uint8_t red, green, blue;
} colours[] = {
	[FRAME_NATIVE] = { 244, 162, 97 }, [FRAME_KERNEL] = { 233, 196, 106 },
	[FRAME_JIT] = { 150, 206, 140 },   [FRAME_PYTHON] = { 128, 203, 196 },
	[FRAME_WAIT] = { 144, 180, 236 },  [FRAME_CUT] = { 236, 112, 122 },
}, thread_colour = { 204, 204, 204 };

struct picture {
	struct buffer *out;
	const struct timeline *timeline;
	struct flame flame;
	struct buffer text;
	unsigned height;
};

static void picture_cleanup(struct picture *picture)
{
	flame_cleanup(&picture->flame);
	buffer_cleanup(&picture->text);
}

static bool byte_starts_letter(char byte)
{
	return (byte & 0xc0) != 0x80;
}

/* Text of more than `most` letters ends in two dots. */
static void text_add(struct picture *picture, struct bytes raw, size_t most)
{
	struct buffer *text = &picture->text;
	size_t letters = 0;

	text->size = 0;
	escape_message(text, raw);
	for (size_t i = 0; i < text->size; i++)
		letters += byte_starts_letter(text->data[i]);

	size_t left = letters > most ? most - 2 : letters;
	for (const char *at = text->data; at < text->data + text->size; at++) {
		if (byte_starts_letter(*at) && !left--)
			break;
		if (*at == '<' || *at == '>' || *at == '&') {
			buffer_printf(picture->out, "&#%d;", *at);
		} else if (*at == '\xef' && at[1] == '\xbf' && (at[2] & 0xfe) == 0xbe) {
			/* XML has no U+FFFE or U+FFFF. */
			escape_c(picture->out, (struct bytes){ (const uint8_t *)at, 3 }, 0);
			at += 2;
		} else {
			buffer_add_char(picture->out, *at);
		}
	}
	buffer_add_string(picture->out, letters > most ? ".." : "");
}

static double width_of(const struct picture *picture, uint64_t weight)
{
	return (WIDTH - 2 * MARGIN) * (double)weight / (double)MAX(picture->flame.total, 1);
}

/* The shade tells neighbours apart, and is the same for a name in any picture. */
static void fill_add(struct buffer *out, struct colour colour, const char *name)
{
	unsigned shade = 0;

	for (; *name; name++)
		shade = (shade * 7 + (uint8_t)*name) % 37;
	buffer_printf(out, " fill=\"#%02x%02x%02x\"", colour.red + shade / 4,
		      colour.green + shade - 18, colour.blue + shade / 2);
}

static void box_add(struct picture *picture, const struct flame_node *node, uint64_t before)
{
	const struct flame_label *label = &picture->flame.labels.items[node->label];
	double x = MARGIN + width_of(picture, before), width = width_of(picture, node->total);
	unsigned y = picture->height - MARGIN - (node->depth + 1) * ROW;
	struct buffer *out = picture->out;

	buffer_add_string(out, "<g><title>");
	text_add(picture, bytes_of(label->text), SIZE_MAX);
	buffer_add_string(out, " (");
	text_add_amount(out, node->total, picture->timeline->is_time);
	buffer_printf(out, ", %.2f%%)</title>", 100 * width / (WIDTH - 2 * MARGIN));
	buffer_printf(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"", x, y, width,
		      ROW - 1);
	fill_add(out, node->depth ? colours[label->kind] : thread_colour, label->text);
	buffer_add_string(out, "/>");
	if (width >= 5 * LETTER) {
		buffer_printf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
		text_add(picture, bytes_of(label->text), (size_t)(width / LETTER) - 1);
		buffer_add_string(out, "</text>");
	}
	buffer_add_string(out, "</g>\n");
}

static void caption_start(struct picture *picture, unsigned row)
{
	buffer_printf(picture->out, "<text x=\"%d\" y=\"%u\"%s>", MARGIN,
		      MARGIN + (row + 1) * ROW - 5, row ? "" : " font-weight=\"bold\"");
}

static void captions_add(struct picture *picture, const struct export_input *export)
{
	const size_t most = (size_t)((WIDTH - 2 * MARGIN) / LETTER);
	struct bytes notes = export->notes;
	struct buffer *out = picture->out;

	caption_start(picture, 0);
	text_add(picture, bytes_of(export->title), most);
	buffer_add_string(out, "</text>\n");
	caption_start(picture, 1);
	text_add(picture, bytes_of(picture->timeline->event->name), most);
	buffer_add_string(out, ": ");
	text_add_amount(out, picture->flame.total, picture->timeline->is_time);
	buffer_printf(out, " in %zu samples</text>\n", picture->timeline->samples.count);
	for (unsigned row = 2; notes.size; row++) {
		caption_start(picture, row);
		text_add(picture, text_next_note(&notes), most);
		buffer_add_string(out, "</text>\n");
	}
}

static unsigned height_needed(const struct picture *picture, struct bytes notes)
{
	unsigned rows = 0;

	VECTOR_EACH(node, &picture->flame.nodes)
		if (width_of(picture, node->total) >= NARROWEST)
			rows = MAX(rows, node->depth + 1);
	for (; notes.size; text_next_note(&notes))
		rows++;
	return (rows + 3) * ROW + 2 * MARGIN;
}

struct error *export_svg(struct output *output, const struct export_input *export)
{
	struct buffer *out = &output->buffer;
	AUTO(picture)
	struct picture picture = { out, export->timeline, flame_make(export->timeline) };
	uint64_t before = 0;

	picture.height = height_needed(&picture, export->notes);
	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		      WIDTH, picture.height, WIDTH, picture.height);
	captions_add(&picture, export);
	/* A box's own weight is at its left, and its callees follow. */
	VECTOR_EACH(node, &picture.flame.nodes) {
		if (width_of(&picture, node->total) >= NARROWEST)
			box_add(&picture, node, before);
		before += node->self;
		TRY(output_relieve(output));
	}
	buffer_add_string(out, "</svg>\n");
	return NULL;
}
