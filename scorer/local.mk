libsentvibe_a_SOURCES += scorer/input.h scorer/report.h scorer/score.h
