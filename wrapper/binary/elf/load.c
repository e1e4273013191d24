#include "binary/elf/load.h"

#include "base/text.h"
#include "binary/elf/parts.h"

/* Old linkers give a library the start of its .text as an entry point, which is no start-up code. */
static bool is_program(const ElfFile *file)
{
    return file->header.e_type == ET_EXEC || elf_segment_of_type(file, PT_INTERP);
}

static void read_header(Image *image, const ElfFile *file)
{
    const GElf_Ehdr *header = &file->header;
    bool is_64_bit = header->e_ident[EI_CLASS] == ELFCLASS64;
    image->big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
    image->address_size = is_64_bit ? 8 : 4;
    image->arch = arch_find(header->e_machine, is_64_bit, image->big_endian);
    image->arch_name = arch_name(header->e_machine, is_64_bit, image->big_endian);
    image->relocatable = header->e_type == ET_REL;
    if (is_program(file))
        image->entry = header->e_entry;
    VECTOR_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD)
            VECTOR_PUSH(&image->segments, (Segment){segment->p_vaddr, segment->p_offset, segment->p_filesz});
    VECTOR_EACH (section, &file->sections) {
        image->is_lto = image->is_lto || text_starts_with(section->name, ".gnu.lto_");
        image->was_bolted = image->was_bolted || text_equal(section->name, ".note.bolt_info");
        if (text_equal(section->name, ".rodata"))
            image->constants = section->bytes;
        if (text_equal(section->name, ".bolt.org.eh_frame"))
            image->eh_frame_before_bolt = (Loaded){section->address, section->bytes};
        if (text_equal(section->name, ".bolt.org.text"))
            image->bolt_leftovers = (uint32_t)(section - file->sections.items);
        image->has_compiler = image->has_compiler || text_equal(section->name, ".comment");
    }
}

/*
 * Each entry of ARM's index of unwind tables starts a function. The linker merges runs of simple entries, but not one
 * that points to a table of handlers, so that one also says where its function ends.
 */
static void read_arm_index(Image *image, const ElfFile *file)
{
    enum { CANNOT_UNWIND = 1 };
    const GElf_Phdr *index = image->arch == &ARCH_ARM ? elf_segment_of_type(file, PT_ARM_EXIDX) : NULL;
    if (!index)
        return;
    Reader reader = reader_at(span_slice(file->bytes, index->p_offset, index->p_filesz), 0, false);
    for (uint64_t with_handlers = 0; reader_left(&reader) >= 8;) {
        uint64_t place = index->p_vaddr + reader.position;
        uint64_t start = (place + (uint64_t)sign_extend(reader_u32(&reader), 31)) & ~UINT64_C(1);
        uint32_t how = reader_u32(&reader);
        VECTOR_PUSH(&image->entries, start);
        if (with_handlers && with_handlers < start)
            VECTOR_PUSH(&image->extents, (ImageRange){with_handlers, start});
        with_handlers = how != CANNOT_UNWIND && !bit(how, 31) ? start : 0;
    }
    SORT_BY_ADDRESS(&image->extents);
}

static void collect_entries(Image *image)
{
    const Addresses *lists[] = {&image->init_and_fini, &image->init_array, &image->fini_array};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_EACH (address, lists[i])
            VECTOR_PUSH(&image->entries, *address);
    if (image->entry)
        VECTOR_PUSH(&image->entries, image->entry);
    addresses_sort(&image->entries);
    addresses_sort(&image->tls_descriptors);
}

static bool check_regions(const Image *image, Error *error)
{
    uint64_t end = 0, total = 0;
    VECTOR_EACH (region, &image->regions) {
        total += region->bytes.size;
        /* The margin keeps every sum of an address and a length from wrapping. */
        if (region->address < end || region->address > UINT64_MAX - 4096 - region->bytes.size ||
            total > image->bytes.size)
            return error_set(error, ERROR_MALFORMED, "corrupt: its code sections overlap");
        if (region->bytes.size > INT32_MAX)
            return error_set(error, ERROR_LIMIT, "a code section is past the limit of 2 GiB");
        end = region_end(region);
    }
    return true;
}

bool image_read(Image *image, ByteSpan bytes, const DebugSearch *search, Error *error)
{
    *image = (Image){.bytes = bytes};
    AUTO(elf_file_close) ElfFile file;
    if (!elf_file_open(&file, bytes, error))
        return false;
    if (file.header.e_type == ET_CORE)
        return error_set(error, ERROR_UNSUPPORTED, "a core dump, not a program or library");
    read_header(image, &file);

    SymbolTable dynamic_symbols = {0};
    read_loader_tables(image, &file, &dynamic_symbols);
    if (!read_frame_section(image, &file, ".eh_frame", &image->eh_frame, error) ||
        !read_frame_section(image, &file, ".debug_frame", &image->debug_frame, error))
        return false;
    if (!file.sections.count)
        read_frame_segment(image, &file);
    read_regions(image, &file);
    if (!check_regions(image, error))
        return false;

    SymbolTable symbols = elf_symbol_table(&file, elf_section_of_type(&file, SHT_SYMTAB));
    image->has_symbol_table = symbols.entries.count > 0;
    read_symbols(image, &file, image->has_symbol_table ? &symbols : &dynamic_symbols);
    read_go_functions(image, &file);
    read_debug_file(image, &file, search);
    if (!image->has_symbol_table && !image->debug_file.size)
        read_mini_debug_info(image, &file);
    finish_symbols(image);

    if (image->relocatable)
        read_code_relocations(image, &file);
    read_arm_index(image, &file);
    collect_entries(image);
    return true;
}

bool image_of_code(Image *image, ByteSpan code, uint64_t address, unsigned machine, const char *name)
{
    *image = (Image){.bytes = code,
                     .arch = arch_find(machine, true, false),
                     .arch_name = arch_name(machine, true, false),
                     .address_size = 8};
    VECTOR_PUSH(&image->regions, (Region){.address = address, .bytes = code});
    VECTOR_PUSH(&image->symbols, (ImageSymbol){.address = address, .size = code.size, .name = name});
    return code.size && check_regions(image, NULL);
}
