#include "store/safetensors.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>

enum { LENGTH_SIZE = 8, MAX_TENSORS = 1000 };
enum { TYPE_F32, TYPE_F64, TYPE_F16, TYPE_BF16, TYPE_COUNT };

static const struct {
    char name[5];
    unsigned char size;
} tensor_types[TYPE_COUNT] = {{"F32", 4}, {"F64", 8}, {"F16", 2}, {"BF16", 2}};

static bool starts_well(const unsigned char *bytes, size_t size) {
    return size > LENGTH_SIZE && bytes[LENGTH_SIZE] == '{' && miniml_get_32(bytes + 4) == 0;
}

miniml_status miniml_safetensors_fetch(miniml_input *input, miniml_error *error) {
    MINIML_TRY(miniml_input_need(input, LENGTH_SIZE + 1, error));
    if (!starts_well((const unsigned char *)input->at, miniml_input_held(input)))
        return MINIML_OK;
    return miniml_input_need(input, SIZE_MAX, error);
}

miniml_status miniml_safetensors_open(miniml_safetensors *file, const void *bytes, size_t size,
                                      const miniml_allocator *allocator, miniml_error *error) {
    const unsigned char *start = bytes;
    *file = (miniml_safetensors){.header = NULL};
    if (size == 0)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "it is empty");
    if (size > 4 && memcmp(start, "PK\3\4", 4) == 0)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is a zip archive, as torch.save writes, and not safetensors");
    if (!starts_well(start, size))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "it is not a safetensors file");
    const size_t length = miniml_get_32(start);
    if (length > size - LENGTH_SIZE)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "it is damaged or cut short in its header");

    const miniml_status status = miniml_json_parse(&file->header, (const char *)start + LENGTH_SIZE,
                                                   length, allocator, error);
    if (status == MINIML_ERROR_FORMAT)
        return MINIML_FAIL(error, status, "its header is damaged");
    file->metadata = miniml_json_member(file->header, "__metadata__");
    file->data = start + LENGTH_SIZE + length;
    file->end = start + size;
    return status;
}

void miniml_safetensors_close(miniml_safetensors *file) {
    miniml_release(file->header);
    miniml_release(file->tensors);
}

/* Reads an array of one or two sizes and returns how many it has; 0 if it is anything else. */
static size_t read_pair(const miniml_json *array, size_t *first, size_t *second) {
    if (!miniml_json_array(array) || array->count > 2 || !miniml_json_size(array->first, first))
        return 0;
    return array->count == 1 || miniml_json_size(array->first->next, second) ? array->count : 0;
}

static miniml_status read_entry(miniml_tensor *tensor, const miniml_json *entry,
                                const miniml_safetensors *file, miniml_error *error) {
    *tensor = (miniml_tensor){.name = entry->key, .shape.columns = 1};
    if (strlen(tensor->name) >= MINIML_TENSOR_NAME_SIZE)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "tensor \"%.60s...\" has too long a name",
                           tensor->name);

    const char *type = miniml_json_string(miniml_json_member(entry, "dtype"));
    while (type && tensor->type < TYPE_COUNT && strcmp(type, tensor_types[tensor->type].name) != 0)
        tensor->type++;
    miniml_shape *shape = &tensor->shape;
    shape->rank = read_pair(miniml_json_member(entry, "shape"), &shape->rows, &shape->columns);
    const size_t cells = miniml_times(shape->rows, shape->columns);
    if (!type || tensor->type == TYPE_COUNT || !shape->rank || !cells)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "tensor \"%s\" is not a vector or matrix of F32, F64, F16 or BF16, "
                           "as a dense layer's are",
                           tensor->name);

    size_t begin = 0, end = 0;
    if (read_pair(miniml_json_member(entry, "data_offsets"), &begin, &end) != 2 || begin > end ||
        end > (size_t)(file->end - file->data) ||
        end - begin != miniml_times(cells, tensor_types[tensor->type].size))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is damaged or cut short in tensor \"%s\"", tensor->name);
    tensor->begin = file->data + begin;
    tensor->end = file->data + end;
    return MINIML_OK;
}

static bool clashes(const miniml_safetensors *file, const miniml_tensor *tensor) {
    for (size_t i = 0; i < file->count; i++)
        if (tensor->begin < file->tensors[i].end && file->tensors[i].begin < tensor->end)
            return true;
    return miniml_safetensors_find(file, tensor->name) != NULL;
}

miniml_status miniml_safetensors_list(miniml_safetensors *file, const miniml_allocator *allocator,
                                      miniml_error *error) {
    if (file->header->count > MAX_TENSORS)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT, "it has over %d tensors", MAX_TENSORS);
    file->tensors = miniml_allocate(allocator, file->header->count, sizeof *file->tensors);
    if (!file->tensors)
        return MINIML_NO_MEMORY(error);

    size_t spare = (size_t)(file->end - file->data);
    for (const miniml_json *entry = file->header->first; entry; entry = entry->next) {
        if (entry == file->metadata)
            continue;
        miniml_tensor tensor;
        MINIML_TRY(read_entry(&tensor, entry, file, error));
        if (clashes(file, &tensor))
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                               "tensor \"%s\" shares its name or bytes with another", tensor.name);
        spare -= (size_t)(tensor.end - tensor.begin);
        file->tensors[file->count++] = tensor;
    }
    if (spare)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "%zu bytes belong to no tensor", spare);
    return MINIML_OK;
}

const miniml_tensor *miniml_safetensors_find(const miniml_safetensors *file, const char *name) {
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->tensors[i].name, name) == 0)
            return &file->tensors[i];
    return NULL;
}

static float convert_cell(const unsigned char *bytes, int type) {
    if (type == TYPE_F64) {
        const uint64_t bits = miniml_get_64(bytes);
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return fabs(wide) <= (double)FLT_MAX ? (float)wide : INFINITY;
    }
    const uint32_t half = bytes[0] | (uint32_t)bytes[1] << 8;
    if (type == TYPE_F16)
        return miniml_half_value(half);
    const uint32_t bits = half << 16; /* BF16 is a float's upper half */
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

bool miniml_tensor_read(const miniml_tensor *tensor, float *cells) {
    const size_t count = tensor->shape.rows * tensor->shape.columns;
    const size_t size = tensor_types[tensor->type].size;
    if (tensor->type == TYPE_F32) {
        memcpy(cells, tensor->begin, count * size);
        miniml_order_words(cells, count);
    } else {
        for (size_t i = 0; i < count; i++)
            cells[i] = convert_cell(tensor->begin + i * size, tensor->type);
    }
    for (size_t i = 0; i < count; i++)
        if (!isfinite(cells[i]))
            return false;
    return true;
}

void miniml_tensor_declare(miniml_json_writer *header, const char *name, miniml_shape shape,
                           uint64_t *offset) {
    miniml_json_open(header, name, '{');
    miniml_json_put_string(header, "dtype", tensor_types[TYPE_F32].name);
    miniml_json_open(header, "shape", '[');
    miniml_json_put_unsigned(header, NULL, shape.rows);
    if (shape.rank == 2)
        miniml_json_put_unsigned(header, NULL, shape.columns);
    miniml_json_close(header, ']');
    miniml_json_open(header, "data_offsets", '[');
    miniml_json_put_unsigned(header, NULL, *offset);
    *offset += (uint64_t)shape.rows * shape.columns * sizeof(float);
    miniml_json_put_unsigned(header, NULL, *offset);
    miniml_json_close(header, ']');
    miniml_json_close(header, '}');
}
