package dev.tidemark;

import java.lang.annotation.Documented;
import java.lang.annotation.Retention;

import static java.lang.annotation.RetentionPolicy.RUNTIME;

/**
 * A type or member that is public only so that Tidemark's other packages can reach it. Any release may change or remove it.
 */
@Api
@Documented
@Retention(RUNTIME)
public @interface Internal {}
