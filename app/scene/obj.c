// OBJ files. Assimp gets only the geometry, in clean lines, since it drops the options of maps.
#include "scene/obj.h"

#include <string.h>
#include <strings.h>

enum { MOST_CORNERS = 32767 }; // Assimp's own limit.

char *obj_text(draft *self, span file, const char *path)
{
    file = span_without_mark(file);
    while (file.size > 0 && file.bytes[file.size - 1] == '\0')
        file.size--;
    if (memchr(file.bytes, '\0', file.size))
        draft_refuse(self, "%s is not text in UTF-8", path == self->path ? "it" : path);
    return memcpy(draft_allocate(self, file.size, 1), file.bytes, file.size);
}

char *take_word(char **rest)
{
    char *word = *rest, *end = word + strcspn(word, OBJ_BLANKS);
    *rest = end + strspn(end, OBJ_BLANKS);
    *end = '\0';
    return word;
}

char *take_line(char **text, char **rest)
{
    char *line = *text + strspn(*text, " \t\f\v\r\n"), *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    // A backslash joins two lines of numbers. Elsewhere it may end the name of a folder.
    while (*end && end[-1] == '\\' && strchr("fv", *line)) {
        size_t gap = 1 + strspn(end, "\r\n");
        memset(end - 1, ' ', gap);
        end += strcspn(end, "\r\n");
    }
    *text = end + (*end != '\0');
    while (end > line && strchr(OBJ_BLANKS, end[-1]))
        end--;
    *end = '\0';
    *rest = line;
    return take_word(rest);
}

bool is_word(const char *word, const char *keyword)
{
    return strcasecmp(word, keyword) == 0;
}

char *unquoted(char *name)
{
    char *end = *name == '"' ? strchr(name + 1, '"') : strstr(name, " # ");
    if (end)
        *end = '\0';
    return name + (*name == '"');
}

static void emit_line(draft *self, const char *word, const char *rest)
{
    size_t length = strcspn(rest, "#");
    draft_append(self, &self->model, word, strlen(word));
    draft_append(self, &self->model, " ", 1);
    char *copy = draft_append(self, &self->model, rest, length);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(copy[i] == '\t' ? ' ' : copy[i]);
    draft_append(self, &self->model, "\n", 1);
}

static void emit_face(draft *self, const char *rest)
{
    size_t corners = 0;
    for (const char *at = rest; *at && *at != '#'; at += strspn(at, OBJ_BLANKS), corners++)
        at += strcspn(at, OBJ_BLANKS);
    if (corners > MOST_CORNERS)
        draft_refuse(self, "a face has %zu corners, which is past the limit of %d", corners, MOST_CORNERS);
    emit_line(self, "f", rest);
}

// Assimp passes over a vertex that it cannot read, and every later face then has the wrong corners.
static void emit_vertex(draft *self, const char *word, char *rest)
{
    const char *numbers[6], *last = "";
    size_t count = 0, most = word[1] == 't' ? 2 : word[1] == 'n' ? 3 : 6;
    for (; count < most; count++) {
        numbers[count] = last = take_word(&rest);
        if (!*last || !strchr("0123456789+-.", *last) || last[strspn(last, "0123456789+-.,eE")])
            break;
    }
    if (!word[1] && count < 3)
        draft_refuse(self, "a vertex has \"%.80s\" where a number should be", last);
    // A weight is of use only to curves. Exporters write "nan" or "1.#IND" for a normal or a coordinate that they lack.
    size_t wanted = word[1] || count == 6 ? most : 3;
    draft_append(self, &self->model, word, strlen(word));
    for (size_t i = 0; i < wanted; i++) {
        draft_append(self, &self->model, " 0", i >= count || numbers[i][0] == '.' ? 2 : 1);
        if (i < count)
            draft_append(self, &self->model, numbers[i], strlen(numbers[i]));
    }
    draft_append(self, &self->model, "\n", 1);
}

// A run of faces of one object and material.
typedef struct part {
    struct part *next;
    const char *material;
    size_t digits; // Where its material's number goes in the model, once every library has been read.
} part;

void obj_prepare(draft *self, span file)
{
    char *text = obj_text(self, file, self->path), *rest = NULL;
    const char *material = "";
    part *parts = NULL, **last = &parts;
    bool started = false;
    for (const char *word = NULL; (word = take_line(&text, &rest));) {
        bool face = strcmp(word, "f") == 0;
        if (face && !started) {
            // A group's name will start with its material. Assimp is slow to look up objects and materials.
            size_t digits = self->model.size + 2;
            emit_line(self, "g", draft_print(self, "0123456789_%zu", digits));
            *last = draft_allocate(self, 1, sizeof **last);
            **last = (part){NULL, material, digits};
            last = &(*last)->next;
            started = true;
        }
        if (face) {
            emit_face(self, rest);
        } else if (strcmp(word, "v") == 0 || strcmp(word, "vt") == 0 || strcmp(word, "vn") == 0) {
            emit_vertex(self, word, rest);
        } else if (is_word(word, "mtllib")) {
            mtl_read_libraries(self, rest);
        } else if (is_word(word, "usemtl") || is_word(word, "o") || is_word(word, "g")) {
            material = is_word(word, "usemtl") ? unquoted(rest) : material;
            started = false;
        }
    }
    if (!parts)
        draft_refuse(self, "it has no faces to draw");
    for (const part *each = parts; each; each = each->next)
        memcpy(self->model.bytes + each->digits, draft_print(self, "%010u", mtl_use(self, each->material)), 10);
    self->model_kind = "obj";
    self->srgb_colours = true;
}
