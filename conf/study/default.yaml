# @package _global_
study: default
