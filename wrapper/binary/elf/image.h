/* What the analysis needs of an ELF file, read once and checked. Nothing here refers to libelf afterwards. */
#pragma once

#include "binary/arch/arch.h"

typedef enum { REGION_CODE, REGION_STUBS, REGION_STARTUP } RegionKind;

/* A section or segment of code. Those of a relocatable object are given made-up addresses that do not overlap. */
typedef struct {
    uint64_t address;
    ByteSpan bytes;
    uint32_t section;
    RegionKind kind;
} Region;

typedef enum {
    SYMBOL_FUNCTION,
    SYMBOL_LABEL, /* names a function that starts there, but may be just a place inside one */
} ImageSymbolKind;

typedef struct {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *source; /* of a static symbol, where a file symbol gives it; else NULL */
    ImageSymbolKind kind;
    uint8_t rank;   /* of several names for one address, the highest is shown */
    bool odd;       /* its stored value had the low bit set */
    bool is_public; /* neither static nor hidden */
} ImageSymbol;

typedef struct {
    uint64_t address;
    uint64_t end;
} ImageRange;
typedef VECTOR(ImageRange) Ranges;

/* A relocation in the code of a relocatable object. */
typedef struct {
    uint64_t address;
    uint64_t target; /* the symbol's address plus the addend; 0 if it is not in this file */
    const char *name;
    uint32_t type;
    bool has_addend; /* otherwise the instruction holds it */
} CodeRelocation;

typedef struct {
    uint64_t address;
    ByteSpan bytes;
} Loaded;

typedef struct {
    uint64_t address;
    uint64_t offset;
    uint64_t size;
} Segment;

typedef struct {
    ByteSpan bytes;
    const Arch *arch; /* NULL if there is no decoder */
    const char *arch_name;
    bool big_endian;
    uint8_t address_size;
    bool relocatable;

    VECTOR(Segment) segments;
    VECTOR(Region) regions;             /* these lists are in address order */
    VECTOR(ImageSymbol) symbols;        /* in code, one for each address */
    Ranges data;                        /* parts of code sections that symbols mark as data */
    VECTOR(CodeRelocation) relocations; /* of a relocatable object */
    Addresses entries;                  /* other known starts of functions, which may be odd as symbols are */
    Ranges extents;                     /* of functions, known without a symbol or CFI */
    Addresses helpers;                  /* functions that compilers call outside the frame */
    Addresses tls_descriptors;

    ByteSpan constants; /* .rodata */
    Loaded eh_frame;
    Loaded debug_frame;
    Loaded eh_frame_before_bolt;

    uint64_t entry;          /* 0 in a library */
    uint64_t got;            /* from which i386 counts the entries of a switch's table */
    Addresses init_and_fini; /* DT_INIT and DT_FINI, where no section says which code they are */
    Addresses init_array;    /* the functions that the two arrays point to */
    Addresses fini_array;

    const char *soname;      /* or NULL */
    size_t compiled_sources; /* how many file symbols name one */
    uint32_t bolt_leftovers; /* the section in which BOLT left the code that it rewrote, or 0 */
    bool was_bolted;
    bool uses_fentry;
    bool is_go;
    bool is_lto;       /* holds GCC's intermediate code */
    bool has_compiler; /* has a .comment section, which assemblers do not write */

    bool has_symbol_table;
    bool names_statics;  /* some table has named a static function */
    ByteSpan debug_file; /* mapped, if one was found */

    VECTOR(void *) owned;
} Image;

void image_free(Image *image);

const Region *image_region_at(const Image *image, uint64_t address);

/* From `address` to the end of its region, or else of its segment; empty if nothing is there. */
ByteSpan image_bytes_at(const Image *image, uint64_t address);

const ImageSymbol *image_symbol_at(const Image *image, uint64_t address);

/* The range of `data` that holds the address, or NULL. */
static inline const ImageRange *image_data_at(const Image *image, uint64_t address)
{
    const ImageRange *data = LAST_UP_TO(&image->data, address);
    return data && address < data->end ? data : NULL;
}

/* The address of the code that a symbol's value or a function pointer stands for. */
static inline uint64_t image_code_address(const Image *image, uint64_t value)
{
    return image->arch && image->arch->odd_address_set ? value & ~UINT64_C(1) : value;
}

static inline uint64_t region_end(const Region *region)
{
    return region->address + region->bytes.size;
}

static inline ByteSpan region_bytes_from(const Region *region, uint64_t address)
{
    return span_from(region->bytes, address - region->address);
}
