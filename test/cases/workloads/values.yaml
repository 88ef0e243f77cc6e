# The exit code of the hook "gate".
exitCode: "0"
