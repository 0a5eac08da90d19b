#include "launch/dwarf/shapes.h"

#include "launch/dwarf/store.h"

enum { DEEPEST = 32 };

static mv_ref shape_in(Dwarf_Die *entry, int depth);

static mv_ref store(mv_shape shape) {
    return mv_store(&shape, sizeof shape);
}

static const mv_shape *stored(mv_ref shape) {
    return mv_stored(shape);
}

bool mv_type_is_record(Dwarf_Die *type) {
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

bool mv_type_has_descriptor(Dwarf_Die *type) {
    return dwarf_tag(type) == DW_TAG_array_type && dwarf_hasattr(type, DW_AT_data_location);
}

uint16_t mv_traits_of_type(Dwarf_Die *type) {
    Dwarf_Die dimension, element;
    bool is_work_array = dwarf_tag(type) == DW_TAG_array_type && mv_entry_is_fortran(type) &&
                         dwarf_child(type, &dimension) == 0 && dwarf_siblingof(&dimension, &dimension) != 0 &&
                         mv_entry_type(type, &element) && dwarf_tag(&element) == DW_TAG_base_type;
    return is_work_array ? MV_WORK_ARRAY : 0;
}

static mv_shape_kind kind_of_number(Dwarf_Die *type) {
    switch (mv_entry_number(type, DW_AT_encoding)) {
    case DW_ATE_signed:
        return mv_entry_is_fortran(type) ? MV_SHAPE_INTEGER : MV_SHAPE_SIGNED;
    case DW_ATE_unsigned:
        return MV_SHAPE_UNSIGNED;
    case DW_ATE_UTF:
        return MV_SHAPE_INTEGER;
    case DW_ATE_boolean:
        return MV_SHAPE_LOGICAL;
    case DW_ATE_float:
        return MV_SHAPE_FLOAT;
    case DW_ATE_complex_float:
        return MV_SHAPE_ARRAY;
    default:
        return MV_SHAPE_OPAQUE;
    }
}

static void describe_number(Dwarf_Die *type, mv_shape *shape) {
    shape->kind = dwarf_tag(type) == DW_TAG_enumeration_type ? MV_SHAPE_INTEGER : kind_of_number(type);
    if (shape->bytes == 0 || (shape->bytes == 1 && shape->kind != MV_SHAPE_LOGICAL))
        shape->kind = MV_SHAPE_OPAQUE;
    if (shape->kind == MV_SHAPE_ARRAY)
        shape->element = store((mv_shape){shape->bytes / 2, MV_SHAPE_FLOAT, .name = shape->name});
}

/* 0 if it is not a constant. */
static uint64_t length_of(Dwarf_Die *dimension) {
    int64_t lower = mv_entry_is_fortran(dimension), upper;
    if (dwarf_hasattr(dimension, DW_AT_count))
        return (uint64_t)MAX(mv_entry_number(dimension, DW_AT_count), 0);
    if (!mv_entry_constant(dimension, DW_AT_upper_bound, &upper) ||
        (dwarf_hasattr(dimension, DW_AT_lower_bound) && !mv_entry_constant(dimension, DW_AT_lower_bound, &lower)))
        return 0;
    return upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1;
}

/* The lanes of a vector of the processor's are used with any type. */
static void describe_array(Dwarf_Die *type, mv_shape *shape, int depth) {
    mv_ref element = shape_in(type, depth + 1);
    shape->bytes = dwarf_haschildren(type) > 0 ? stored(element)->bytes : 0;
    shape->name = stored(element)->name;
    MV_EACH_CHILD (dimension, type)
        shape->bytes *= length_of(&dimension);
    if (stored(element)->kind != MV_SHAPE_OPAQUE && stored(element)->bytes && !dwarf_hasattr(type, DW_AT_GNU_vector)) {
        shape->kind = MV_SHAPE_ARRAY;
        shape->element = element;
    }
}

static bool is_member(Dwarf_Die *entry) {
    return dwarf_tag(entry) == DW_TAG_inheritance ||
           (dwarf_tag(entry) == DW_TAG_member && !dwarf_hasattr(entry, DW_AT_declaration));
}

bool mv_member_offset(Dwarf_Die *member, int64_t *offset) {
    *offset = mv_entry_number(member, DW_AT_data_bit_offset) / 8;
    return is_member(member) && (!dwarf_hasattr(member, DW_AT_data_member_location) ||
                                 mv_entry_constant(member, DW_AT_data_member_location, offset));
}

static mv_member member_of(Dwarf_Die *entry, uint64_t offset, int depth) {
    mv_member member = {offset, 0, mv_store_text(dwarf_diename(entry)), shape_in(entry, depth + 1)};
    member.bytes = stored(member.shape)->bytes;
    if (dwarf_hasattr(entry, DW_AT_bit_size) && member.bytes) {
        member.offset -= offset % member.bytes;
        member.shape = store((mv_shape){.name = stored(member.shape)->name});
    }
    member.bytes = member.bytes ? member.bytes : UINT64_MAX;
    return member;
}

/* Before C had flexible array members, their place was taken by arrays of one element. */
static bool may_go_on(const mv_member *last) {
    const mv_shape *shape = stored(last->shape);
    uint64_t one = shape->kind == MV_SHAPE_ARRAY ? stored(shape->element)->bytes : shape->kind == MV_SHAPE_OPAQUE;
    return shape->is_open || last->bytes == UINT64_MAX || last->bytes == one;
}

static void describe_record(Dwarf_Die *type, mv_shape *shape, int depth) {
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(mv_member));
    MV_EACH_CHILD (child, type) {
        int64_t offset;
        if (mv_member_offset(&child, &offset)) {
            mv_member member = member_of(&child, (uint64_t)offset, depth);
            g_array_append_val(members, member);
        } else if (is_member(&child)) { /* a virtual base */
            return;
        }
    }
    if (members->len == 0)
        return;
    mv_member *last = &g_array_index(members, mv_member, members->len - 1);
    shape->is_open = may_go_on(last);
    last->bytes = shape->is_open ? UINT64_MAX : last->bytes;
    shape->kind = MV_SHAPE_RECORD;
    shape->members = mv_store_array(members);
}

static mv_shape describe(Dwarf_Die *type, const char *name, int depth) {
    mv_shape shape = {(uint64_t)mv_entry_number(type, DW_AT_byte_size), .name = mv_store_text(name)};
    int tag = dwarf_tag(type);
    if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
        describe_number(type, &shape);
    else if (tag == DW_TAG_pointer_type)
        shape = (mv_shape){sizeof(void *), MV_SHAPE_POINTER, .name = shape.name};
    else if (tag == DW_TAG_array_type && !mv_type_has_descriptor(type))
        describe_array(type, &shape, depth);
    else if (mv_type_is_record(type))
        describe_record(type, &shape, depth);
    return shape;
}

static mv_ref shape_in(Dwarf_Die *entry, int depth) {
    static GHashTable *known;
    Dwarf_Attribute attribute;
    Dwarf_Die named, type;
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    if (depth > DEEPEST || !dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &named))
        return store((mv_shape){0});
    mv_ref shape = GPOINTER_TO_UINT(g_hash_table_lookup(known, named.addr));
    if (shape)
        return shape;
    if (mv_entry_type(entry, &type))
        shape = store(describe(&type, dwarf_diename(dwarf_diename(&named) ? &named : &type), depth));
    else
        shape = store((mv_shape){0});
    g_hash_table_insert(known, named.addr, GUINT_TO_POINTER(shape));
    return shape;
}

mv_ref mv_shape_in(Dwarf_Die *entry) {
    return shape_in(entry, 0);
}

mv_ref mv_shape_of_elements(mv_ref shape) {
    while (stored(shape)->kind == MV_SHAPE_ARRAY)
        shape = stored(shape)->element;
    return shape;
}
