#include "mpi_model/elements.h"

/* A walk from the start of an endless array to a position that is given in bytes or in elements. */
typedef struct descent {
    bool by_bytes;
    MPI_Count left;
    MPI_Count bytes;
    mv_signature signature;
} descent;

/* Passes up to `most` whole copies of a part; true if the position lies inside one of them. */
static bool pass(descent *walk, MPI_Count size, mv_signature signature, MPI_Count most) {
    MPI_Count measure = walk->by_bytes ? size : signature.elements, copies = measure ? walk->left / measure : 0;
    bool inside = copies < most;
    copies = inside ? copies : most;
    walk->left -= copies * measure;
    walk->bytes += copies * size;
    walk->signature = mv_signature_join(walk->signature, mv_signature_repeat(signature, copies));
    return inside;
}

static mv_signature signature_of_row(const mv_datatype *type) {
    mv_signature row = mv_signature_empty();
    for (MPI_Count i = 0; i < type->block_count; i++)
        row = mv_signature_join(row, mv_signature_repeat(type->blocks[i].type->signature, type->blocks[i].length));
    return row;
}

/* Returns the basic type at the position. */
static const mv_datatype *descend(descent *walk, const mv_datatype *type) {
    walk->signature = mv_signature_empty();
    pass(walk, type->size, type->signature, INT64_MAX);
    while (type->block_count > 0) {
        if (type->repeat > 1)
            pass(walk, type->size / type->repeat, signature_of_row(type), type->repeat);
        const mv_block *block = type->blocks;
        while (!pass(walk, block->type->size, block->type->signature, block->length))
            block++;
        type = block->type;
    }
    return type;
}

bool mv_signature_of_prefix(const mv_datatype *type, MPI_Count bytes, mv_signature *signature) {
    descent walk = {.by_bytes = true, .left = bytes, .signature = mv_signature_empty()};
    descend(&walk, type);
    *signature = walk.signature;
    return walk.left == 0;
}

MPI_Count mv_bytes_of_elements(const mv_datatype *type, MPI_Count elements) {
    descent walk = {.left = elements};
    descend(&walk, type);
    return walk.bytes;
}

const mv_datatype *mv_element_at(const mv_datatype *type, MPI_Count index) {
    return descend(&(descent){.left = index}, type);
}

static bool agree_up_to(const mv_datatype *a, const mv_datatype *b, MPI_Count elements) {
    descent in_a = {.left = elements}, in_b = {.left = elements};
    descend(&in_a, a);
    descend(&in_b, b);
    return mv_signature_equal(in_a.signature, in_b.signature);
}

static bool takes_anything(const mv_datatype *received, MPI_Count bytes) {
    return bytes == 0 || received->has_packed || received->size == 0;
}

bool mv_signature_fits(mv_signature sent, MPI_Count bytes, const mv_datatype *received) {
    mv_signature expected;
    return takes_anything(received, bytes) ||
           (mv_signature_of_prefix(received, bytes, &expected) && mv_signature_equal(expected, sent));
}

MPI_Count mv_first_mismatch(const mv_datatype *sent, const mv_datatype *received, MPI_Count bytes) {
    if (takes_anything(received, bytes) || sent == received || sent->has_packed ||
        (sent->basic && sent->basic == received->basic))
        return -1;
    mv_signature whole;
    bool exact = mv_signature_of_prefix(sent, bytes, &whole);
    MPI_Count agreed = 0, differs = whole.elements + !exact;
    if (agree_up_to(sent, received, differs))
        return -1;
    while (differs - agreed > 1) {
        MPI_Count middle = agreed + (differs - agreed) / 2;
        *(agree_up_to(sent, received, middle) ? &agreed : &differs) = middle;
    }
    return agreed;
}
