package dev.tidemark;

import java.lang.annotation.Documented;
import java.lang.annotation.Retention;
import java.lang.annotation.Target;

import static java.lang.annotation.ElementType.TYPE;
import static java.lang.annotation.RetentionPolicy.RUNTIME;

/**
 * A type that programs may use. Once released, it keeps its artifact, name and members, and so do its nested types.
 */
@Api
@Documented
@Retention(RUNTIME)
@Target(TYPE)
public @interface Api {}
