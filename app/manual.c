// `texflow manual`: the man page, from the table of commands.
#include "commands.h"

#include <string.h>

// As plain text. Roff takes a line that begins with a full stop or an apostrophe as a request.
static void put_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length && text[i]; i++) {
        switch (text[i]) {
        case '\\': (void)fputs("\\e", stdout); break;
        case '-': (void)fputs("\\-", stdout); break;
        case '\'': (void)fputs("\\(aq", stdout); break;
        case '`': (void)fputs("\\(ga", stdout); break;
        case '.': (void)fputs(i == 0 ? "\\&." : ".", stdout); break;
        default: putchar(text[i]);
        }
    }
}

static void put(const char *before, const char *text, const char *after)
{
    (void)fputs(before, stdout);
    put_text(text, SIZE_MAX);
    (void)fputs(after, stdout);
}

// An indented line is a row of a table, and keeps its spaces.
static void put_details(const char *text)
{
    for (const char *end = NULL; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        (void)fputs(end == text ? ".PP" : *text == ' ' ? ".EX\n" : "", stdout);
        put_text(text, (size_t)(end - text));
        (void)fputs(*text == ' ' ? "\n.EE\n" : "\n", stdout);
    }
}

static void put_options(const command_option *const *options)
{
    for (; *options; options++) {
        const command_option *option = *options;
        puts(".TP");
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        put("\\fB\\-\\-", option->name, "\\fR");
        if (option->value)
            put(" \\fI", option->value, "\\fR");
        put("\n", option->help, "");
        if (option->fallback)
            put(" (default: ", option->fallback, ")");
        puts(".");
    }
}

static int run(const settings *given)
{
    (void)given;
    printf(".TH TEXFLOW 1 \"\" \"texflow %s\" \"User Commands\"\n", txf_version());
    put(".SH NAME\ntexflow \\- ", TEXFLOW_SUMMARY, "\n.SH SYNOPSIS\n.nf\n");
    for (const command *const *each = commands; *each; each++) {
        put("\\fBtexflow ", (*each)->name, "\\fR ");
        put("", (*each)->arguments, " [OPTION...]\n");
    }
    puts(".fi\n.SH OPTIONS\nEvery command takes these.");
    put_options(common_options);
    puts(".SH COMMANDS");
    for (const command *const *each = commands; *each; each++) {
        put(".SS texflow ", (*each)->name, "\n");
        put("", (*each)->summary, ".\n.PP\n");
        put_details((*each)->details);
        put_options((*each)->options);
        put(".PP\nExample:\n.IP\n.EX\ntexflow ", (*each)->name, " ");
        put("", (*each)->example, "\n.EE\n");
    }
    puts(".SH EXIT STATUS\n0 when done, 1 if the job or any one file of a batch failed, and 2 for wrong usage.");
    return STATUS_DONE;
}

static const char *check(const settings *given)
{
    return given->paths.count > 0 ? "manual takes no arguments" : NULL;
}

const command command_manual = {
    .name = "manual",
    .arguments = "",
    .summary = "Print the man page",
    .details = "An installed texflow has it already, as texflow(1).\n",
    .example = "| man -l -",
    .options = (const command_option *const[]){NULL},
    .check = check,
    .run = run,
};
