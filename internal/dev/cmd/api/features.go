package main

import (
	"fmt"
	"go/types"
	"strings"
)

// features lists what a package exports, in lines that change only when a user's code could break.
func features(pkg *types.Package) []string {
	var lines []string
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		name = pkg.Name() + "." + name
		switch object := object.(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString()))
		case *types.Var:
			lines = append(lines, name+" var "+spell(object.Type()))
		case *types.Func:
			lines = append(lines, name+" "+spell(object.Type()))
		case *types.TypeName:
			lines = append(lines, typeFeatures(name, types.Unalias(object.Type()))...)
		}
	}
	return lines
}

func typeFeatures(name string, t types.Type) []string {
	var lines []string
	switch shape := t.Underlying().(type) {
	case *types.Interface:
		// One line for all the methods, because a new one breaks those who implement it.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+" "+spell(method.Type()))
		}
		return []string{name + " interface {" + strings.Join(methods, "; ") + "}"}
	case *types.Struct:
		lines = append(lines, name+" struct")
		for field := range shape.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	default:
		lines = append(lines, name+" type "+spell(shape))
	}
	if types.Comparable(t) {
		lines = append(lines, name+" comparable")
	}
	for kind, receiver := range map[string]types.Type{"method": t, "pointer method": types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, fmt.Sprintf("%s.%s %s %s", name, method.Obj().Name(), kind, spell(method.Type())))
			}
		}
	}
	return lines
}

// spell writes a type without the names of its parameters, which no caller depends on.
func spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		var constraints string
		for parameter := range signature.TypeParams().TypeParams() {
			constraints += "[" + spell(parameter) + " " + spell(parameter.Constraint()) + "]"
		}
		bare := types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
		return strings.Replace(types.TypeString(bare, (*types.Package).Name), "func", "func"+constraints, 1)
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for v := range tuple.Variables() {
		variables = append(variables, types.NewParam(v.Pos(), v.Pkg(), "", v.Type()))
	}
	return types.NewTuple(variables...)
}
