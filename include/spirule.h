/* spirule: validate SPIR-V in process. Apache-2.0.
 *
 * Make one validator, and share it between threads. Each call gives a report, which owns all its strings.
 * Strings are UTF-8 and end with a zero byte. No function reads a file, starts a thread or unwinds. */
#ifndef SPIRULE_H
#define SPIRULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spirule_validator spirule_validator;
typedef struct spirule_report spirule_report;

/* A flag of `spirule validate` without its dashes, such as {"target-env", "vulkan1.3"}. A switch, such as "strict",
 * takes NULL. Two more names take what the command reads from files: "profile-json" is the text of a Vulkan Profiles
 * file, and "rules-text" is that of a file of house rules. */
typedef struct spirule_option {
    const char *name;
    const char *value;
} spirule_option;

/* One stage of a pipeline. */
typedef struct spirule_module {
    const char *name;
    const uint32_t *words;
    size_t word_count;
} spirule_module;

typedef enum spirule_severity { SPIRULE_WARNING = 0, SPIRULE_ERROR = 1 } spirule_severity;

/* The `instruction` of a fault of the whole module. */
#define SPIRULE_NO_INSTRUCTION SIZE_MAX

/* One broken rule. A later release may add fields at the end, so do not copy one or make an array of them. */
typedef struct spirule_diagnostic {
    const char *rule; /* Its id, such as "SPIRV-OpIAdd-01". */
    spirule_severity severity;
    const char *message;
    const char *help;             /* What to change, or NULL. */
    size_t instruction;           /* Counted from 0. */
    const char *instruction_text; /* Disassembled, or NULL. */
    const char *source_file;      /* From the module's debug information, or NULL. */
    uint32_t source_line;         /* Counted from 1, or 0. */
    uint32_t source_column;
    const char *check; /* The rule, in English. */
    const char *url;   /* The sentence in the specification, or NULL. */
} spirule_diagnostic;

/* The release, such as "0.1.0". */
const char *spirule_version(void);

/* Gives NULL if an option is wrong. Then, unless `error` is NULL, `*error` says why; pass it to spirule_error_free. */
spirule_validator *spirule_validator_new(const spirule_option *options, size_t option_count, char **error);

/* Call it once no thread uses the validator. Its reports stay usable. All three `free` functions accept NULL. */
void spirule_validator_free(spirule_validator *validator);
void spirule_error_free(char *error);
void spirule_report_free(spirule_report *report);

/* Validates a module. `name` goes into the report, and may be NULL. Words that are no module give an invalid report.
 * The result is NULL only if `validator` is, if `words` is NULL with a count, or after an internal fault. */
spirule_report *spirule_validate(const spirule_validator *validator, const char *name, const uint32_t *words,
                                 size_t word_count);

/* The same for the contents of a file: a binary of either byte order, or assembly text. */
spirule_report *spirule_validate_bytes(const spirule_validator *validator, const char *name, const void *bytes,
                                       size_t byte_count);

/* Validates the modules, and matches them as the stages of one Vulkan pipeline. It writes one report for each to
 * `reports`. Where spirule_validate would give NULL, it gives false and writes nothing. */
bool spirule_validate_pipeline(const spirule_validator *validator, const spirule_module *modules, size_t module_count,
                               spirule_report **reports);

/* Whether the module breaks no rule with the severity SPIRULE_ERROR. False for NULL. */
bool spirule_report_valid(const spirule_report *report);

size_t spirule_report_count(const spirule_report *report);

/* NULL past the last one. */
const spirule_diagnostic *spirule_report_diagnostic(const spirule_report *report, size_t index);

/* The diagnostics, and what was not checked, as the command prints them. */
const char *spirule_report_text(const spirule_report *report);

/* All that the report holds, as one of the `modules` of `spirule validate --format json`. */
const char *spirule_report_json(const spirule_report *report);

#ifdef __cplusplus
}
#endif

#endif
