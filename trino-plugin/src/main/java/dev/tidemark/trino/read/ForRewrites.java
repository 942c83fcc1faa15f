package dev.tidemark.trino.read;

import com.google.inject.BindingAnnotation;
import dev.tidemark.Internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the threads on which {@code optimize} and {@code rescale} rewrite files.
 */
@Internal
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.PARAMETER, ElementType.METHOD})
@BindingAnnotation
public @interface ForRewrites {}
