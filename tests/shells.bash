# shellcheck shell=bash
# shellcheck disable=SC2034 # the files that load this read the arrays
#
# Runs whose shells a test drives through FIFOs.
# The file that loads this declares the associative arrays PID, INPUT and OUTPUT. By a run's name,
# they get its pid and the descriptors of its standard input and output.

# start_shell NAME [OPTION...]: its standard error goes to $TEST_DIR/NAME.err.
start_shell() {
    local name=$1 input output
    mkfifo "$TEST_DIR/$name".{in,out}
    (
        for input in "${INPUT[@]}"; do exec {input}>&-; done
        exec "$SENTVIBE" run "${@:2}" -- sh 3>&-
    ) <"$TEST_DIR/$name.in" >"$TEST_DIR/$name.out" 2>"$TEST_DIR/$name.err" &
    PID["$name"]=$!
    exec {input}>"$TEST_DIR/$name.in" {output}<"$TEST_DIR/$name.out"
    INPUT["$name"]=$input OUTPUT["$name"]=$output
}
