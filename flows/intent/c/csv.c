/* ---- Rows: UTF-8 text with commas, semicolons or tabs, any line ends, and quotes as in RFC 4180. ---- */

enum { LONGEST_ROW = 65536, MOST_CELLS = 2000 };

static FILE *input;
static char text[LONGEST_ROW + 1], *cells[MOST_CELLS];
static int cell_count;
static int delimiter; /* 0 until the header shows which */
static long row_line, next_line = 1;

static void refuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(stdout);
    fprintf(stderr, "Error: line %ld: ", row_line);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(2);
}

/* The next byte, with every kind of line end as '\n'. */
static inline int next_byte(void) {
    static int after_return;
    int byte = getc(input);
    if (byte == '\n' && after_return) byte = getc(input);
    after_return = byte == '\r';
    if (byte == '\r' || byte == '\n') return next_line++, '\n';
    if (byte == 0) refuse("this is not UTF-8 text. Save the file as CSV in UTF-8.");
    if (byte == EOF && ferror(input)) refuse("cannot read the input: %s.", strerror(errno));
    return byte;
}

static int is_delimiter(int byte) {
    if (!delimiter && (byte == ',' || byte == ';' || byte == '\t')) delimiter = byte;
    return byte == delimiter;
}

/* Without spaces, tabs and no-break spaces at either end. */
static char *trimmed(char *start, char *end) {
    for (;;) {
        int is_long = end - start > 1;
        if (start < end && (*start == ' ' || *start == '\t')) start++;
        else if (start < end && (end[-1] == ' ' || end[-1] == '\t')) end--;
        else if (is_long && !memcmp(start, "\302\240", 2)) start += 2;
        else if (is_long && !memcmp(end - 2, "\302\240", 2)) end -= 2;
        else return *end = 0, start;
    }
}

/* Splits one row into `cells`, and returns what ended it: '\n' or EOF. */
static int split_row(void) {
    enum { BEFORE, BARE, QUOTED, CLOSED } state = BEFORE;
    char *start = text, *end = text;
    row_line = next_line;
    cell_count = 0;
    for (;;) {
        int byte = next_byte();
        if (end - text >= LONGEST_ROW && byte != '\n' && byte != EOF)
            refuse("the row is longer than %d bytes. Shorten it, or close its open quote.", LONGEST_ROW);
        if (state == QUOTED) {
            if (byte == EOF || end - text >= LONGEST_ROW) refuse("a quote opens and is never closed. Close it.");
            if (byte == '"') state = CLOSED;
            else *end++ = (char)byte;
        } else if (byte == '\n' || byte == EOF || is_delimiter(byte)) {
            if (cell_count == MOST_CELLS) refuse("the row has more than %d fields. Remove some.", MOST_CELLS);
            cells[cell_count++] = trimmed(start, end);
            if (byte == '\n' || byte == EOF) return byte;
            start = ++end;
            state = BEFORE;
        } else if (byte == '"' && state != BARE) {
            if (state == CLOSED) *end++ = '"';
            state = QUOTED;
        } else {
            if (state == CLOSED && byte != ' ') refuse("a quote is out of place. Inside quotes, write \"\" for one.");
            *end++ = (char)byte;
            if (byte != ' ') state = BARE;
            if (row_line == 1 && end == text + 3 && !memcmp(text, "\357\273\277", 3)) end = text, state = BEFORE;
        }
    }
}

/* Reads the next row that is not empty, or returns 0 at the end of the input. */
static int read_row(void) {
    for (;;) {
        int ending = split_row();
        for (int at = 0; at < cell_count; at++)
            if (*cells[at]) return 1;
        if (ending == EOF) return 0;
    }
}
