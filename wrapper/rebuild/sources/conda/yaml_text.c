#include "rebuild/sources/conda/yaml_text.h"

#include <string.h>
#include <yaml.h>

#include "base/strbuf.h"

/* Aliases can lead in a circle, or double the size at each level. */
#define DEPTH_LIMIT 64
#define NODE_LIMIT 1000000

static json_t *convert(yaml_document_t *document, int index, unsigned depth, size_t *room)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    if (depth == DEPTH_LIMIT)
        *room = 0;
    if (!node || !*room)
        return NULL;
    --*room;
    if (node->type == YAML_SCALAR_NODE)
        return json_string((const char *)node->data.scalar.value);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            json_array_append_new(array, convert(document, *item, depth + 1, room));
        return array;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
        json_auto_t *key = convert(document, pair->key, depth + 1, room);
        json_object_set_new(object, json_string_value(key), convert(document, pair->value, depth + 1, room));
    }
    return object;
}

json_t *yaml_text_read(const char *text, Error *error)
{
    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    json_auto_t *root = NULL;
    size_t room = NODE_LIMIT;
    if (yaml_parser_load(&parser, &document)) {
        root = convert(&document, 1, 0, &room);
        yaml_document_delete(&document);
    }
    if (!room)
        error_set(error, ERROR_LIMIT, "refused: it has over %d levels or %d values", DEPTH_LIMIT, NODE_LIMIT);
    else if (!root)
        error_set(error, ERROR_MALFORMED, "damaged at line %zu: %s", parser.problem_mark.line + 1,
                  parser.problem ?: "it is empty");
    yaml_parser_delete(&parser);
    return room ? STEAL(root) : NULL;
}
