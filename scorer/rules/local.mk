libsentvibe_a_SOURCES += \
	scorer/rules/audience.c \
	scorer/rules/catalog.c scorer/rules/catalog.h \
	scorer/rules/checkers.c scorer/rules/checkers.h \
	scorer/rules/conventions.c \
	scorer/rules/dependencies.c \
	scorer/rules/exports.c scorer/rules/exports.h \
	scorer/rules/exports_go.c \
	scorer/rules/exports_python.c \
	scorer/rules/exports_rust.c \
	scorer/rules/exports_script.c \
	scorer/rules/formats.c \
	scorer/rules/hazard_table.c scorer/rules/hazard_table.h \
	scorer/rules/hazards.c \
	scorer/rules/imports.c scorer/rules/imports.h \
	scorer/rules/layout.c \
	scorer/rules/parameters.c \
	scorer/rules/paths.c \
	scorer/rules/phrase.c scorer/rules/phrase.h \
	scorer/rules/rules.c scorer/rules/rules.h \
	scorer/rules/secrets.c scorer/rules/secrets.h \
	scorer/rules/stage.c scorer/rules/stage.h \
	scorer/rules/study.c scorer/rules/study.h \
	scorer/rules/symbols.c \
	scorer/rules/syntax.c \
	scorer/rules/toolchain.c scorer/rules/toolchain.h \
	scorer/rules/traits.c scorer/rules/traits.h

check_PROGRAMS += tests/unit/rules
TESTS += tests/unit/rules
tests_unit_rules_SOURCES = tests/unit/rules.c tests/unit/scene.c tests/unit/scene.h
