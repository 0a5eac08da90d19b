#include "host/word_watch.h"

#include "base/kernel.h"
#include "base/region.h"
#include "host/stepping/decoder.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { WORD = sizeof(uint64_t), TRAP_FLAG = 0x100 };

mv_word_watch *mv_the_word_watch;

static uintptr_t page_of(uintptr_t address) {
    return address - address % MV_PAGE;
}

/* The first word that does not end before the address. */
static mv_watched_word *first_from(uintptr_t address) {
    mv_watched_word *first = mv_the_word_watch->words.items;
    for (int count = mv_the_word_watch->words.count; count > 0;) {
        int half = count / 2;
        bool is_before = first[half].address + WORD <= address;
        first += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return first;
}

static bool starts_before(const mv_watched_word *word, uintptr_t address) {
    return word < mv_the_word_watch->words.items + mv_the_word_watch->words.count && word->address < address;
}

static void protect(uintptr_t first, uintptr_t end, int protection) {
    if (first < end && MV_KERNEL(mprotect, first, end - first, protection) != 0)
        mv_die("cannot watch a rank's memory");
}

/* The pages between the two that have words; with `is_closing`, only those that have bytes left. */
static void set_pages(uintptr_t low, uintptr_t high, bool is_closing) {
    int protection = is_closing ? PROT_NONE : PROT_READ | PROT_WRITE;
    uintptr_t first = 0, end = 0;
    for (const mv_watched_word *word = first_from(low); starts_before(word, high); word++) {
        uintptr_t page = page_of(word->address);
        if (is_closing && !word->bytes)
            continue;
        if (page > end) {
            protect(first, end, protection);
            first = page;
        }
        end = page + MV_PAGE;
    }
    protect(first, end, protection);
}

static bool is_watching(void) {
    return mv_the_word_watch && mv_the_word_watch->read_group == MV_NO_GROUP;
}

static void open_all(void) {
    if (is_watching() && mv_the_word_watch->pauses == 0)
        set_pages(0, UINTPTR_MAX, false);
}

void mv_word_watch_renew(void) {
    if (is_watching() && mv_the_word_watch->pauses == 0)
        set_pages(0, UINTPTR_MAX, true);
}

void mv_word_watch_pause(void) {
    open_all();
    if (mv_the_word_watch)
        mv_the_word_watch->pauses++;
}

void mv_word_watch_resume(void) {
    if (mv_the_word_watch)
        mv_the_word_watch->pauses--;
    mv_word_watch_renew();
}

void mv_word_watch_begin(mv_word_watch *watch) {
    watch->read_group = MV_NO_GROUP;
    watch->near_misses = watch->pauses = 0;
    watch->is_stepping = false;
    if (watch->words.count == 0)
        return;
    for (int i = 0; i < watch->words.count; i++) {
        volatile uint64_t *word = (uint64_t *)watch->words.items[i].address;
        *word = *word;
    }
    mv_the_word_watch = watch;
    mv_word_watch_renew();
}

void mv_word_watch_end(void) {
    if (!mv_the_word_watch)
        return;
    open_all();
    mv_watched_words *words = &mv_the_word_watch->words;
    int kept = 0;
    for (int i = 0; i < words->count; i++)
        if (words->items[i].bytes)
            words->items[kept++] = words->items[i];
    words->count = kept;
    mv_the_word_watch = NULL;
}

static uint8_t bytes_within(const mv_watched_word *word, uintptr_t low, uintptr_t high) {
    unsigned before = low > word->address ? (unsigned)(low - word->address) : 0;
    unsigned until = (unsigned)MV_MIN(high - word->address, (uintptr_t)WORD);
    return word->bytes & (uint8_t)((1U << until) - (1U << before));
}

/* Of the first watched byte in between. */
static int group_within(uintptr_t low, uintptr_t high) {
    for (const mv_watched_word *word = first_from(low); starts_before(word, high); word++)
        if (bytes_within(word, low, high))
            return word->group;
    return MV_NO_GROUP;
}

void mv_word_watch_forget(mv_range range) {
    uintptr_t low = (uintptr_t)range.start, high = low + range.bytes;
    if (!is_watching())
        return;
    for (mv_watched_word *word = first_from(low); starts_before(word, high); word++)
        word->bytes ^= bytes_within(word, low, high);
}

/* False for MV_NO_GROUP. */
static bool end_by_read_of(int group) {
    if (group == MV_NO_GROUP)
        return false;
    open_all();
    mv_the_word_watch->read_group = group;
    return true;
}

void mv_word_watch_note_read(mv_range range) {
    if (is_watching())
        end_by_read_of(group_within((uintptr_t)range.start, (uintptr_t)range.start + range.bytes));
}

/* A MOV, or the store of a vector. Any other instruction that writes memory may read it first. */
static bool only_stores(const mv_instruction *instruction, const uint8_t *code) {
    while (*code == 0x66 || *code >> 4 == 4)
        code++;
    return instruction->operand.writes && (instruction->is_vector || (*code | 1) == 0x89 || (*code | 1) == 0xc7);
}

static uintptr_t value_of(const greg_t *registers, int number) {
    return number == MV_NO_REGISTER ? 0 : (uintptr_t)registers[mv_context_registers[number]];
}

/* The group that the instruction reads. One that is not understood reads all of the page. */
static int judge_access(uintptr_t fault, const greg_t *registers) {
    mv_word_watch *watch = mv_the_word_watch;
    mv_instruction instruction = mv_decode((uintptr_t)registers[REG_RIP]);
    const mv_operand *operand = &instruction.operand;
    uintptr_t low = operand->displacement + value_of(registers, operand->base) +
                    (value_of(registers, operand->index) << operand->shift);
    if (++watch->near_misses > watch->most_near_misses || instruction.flow == MV_NOT_DECODED || instruction.is_vague ||
        fault - low >= operand->bytes)
        return group_within(page_of(fault), page_of(fault) + MV_PAGE);
    if (!only_stores(&instruction, (const uint8_t *)registers[REG_RIP]))
        return group_within(low, low + operand->bytes);
    mv_word_watch_forget((mv_range){(char *)low, operand->bytes});
    return MV_NO_GROUP;
}

static bool take_fault(uintptr_t address, greg_t *registers) {
    mv_word_watch *watch = mv_the_word_watch;
    uintptr_t page = page_of(address);
    if (!is_watching() || watch->pauses > 0 || !starts_before(first_from(page), page + MV_PAGE))
        return false;
    if (end_by_read_of(judge_access(address, registers)))
        return true;
    protect(page, page + MV_PAGE, PROT_READ | PROT_WRITE);
    watch->first_open = watch->is_stepping ? MV_MIN(watch->first_open, page) : page;
    watch->last_open = watch->is_stepping ? MV_MAX(watch->last_open, page) : page;
    watch->is_stepping = true;
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
}

bool mv_word_watch_take_signal(const siginfo_t *info, void *context) {
    mv_word_watch *watch = mv_the_word_watch;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (watch && info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR)
        return take_fault((uintptr_t)info->si_addr, registers);
    if (!watch || info->si_signo != SIGTRAP || !watch->is_stepping)
        return false;
    watch->is_stepping = false;
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (is_watching())
        set_pages(watch->first_open, watch->last_open + MV_PAGE, true);
    return true;
}
